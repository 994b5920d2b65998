# The C code that protoc-c writes for OTLP.

OTLP_CODE := $(BUILD)/gen/schema/otlp/otlp.pb-c
OTLP_OBJECT := $(BUILD)/obj/schema/otlp/otlp.pb-c.o

$(OTLP_CODE).c $(OTLP_CODE).h &: schema/otlp/otlp.proto
	@mkdir -p $(@D)
	@protoc-c --c_out=$(BUILD)/gen $<

$(OTLP_OBJECT): $(OTLP_CODE).c
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Wno-missing-braces -c -o $@ $<

GENERATED += $(OTLP_CODE).h
OBJECTS += $(OTLP_OBJECT)
$(LIBRARY): $(OTLP_OBJECT)
$(BUILD)/obj/schema/otlp/protobuf.o: $(OTLP_CODE).h
