# The simulation links the worker's own code. The linker sends each call of a function that
# tests/unit/simulation/ names in a FAKE to the stand-in there.

SIMULATION_SOURCES := $(wildcard tests/unit/simulation/*.c)
SIMULATION_OBJECTS := $(SIMULATION_SOURCES:%.c=$(BUILD)/obj/%.o)
SIMULATION_FAKES = $(shell sed -n 's/^FAKE(\([a-z_]*\)).*/-Wl,--wrap=\1/p' $(SIMULATION_SOURCES))

$(BUILD)/tests/simulation_test: $(BUILD)/obj/tests/unit/simulation_test.o $(SIMULATION_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(SIMULATION_FAKES) -o $@ $^ $(ALL_LDLIBS) -lcmocka

-include $(SIMULATION_OBJECTS:.o=.d)
