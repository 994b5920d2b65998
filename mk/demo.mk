# `make demo` audits the sessions in examples/ on throwaway servers; `make demo-web` then serves them on a page.

DEMO_BROKER := $(BUILD)/demo-broker

.PHONY: demo demo-web
demo demo-web:
	@deploy/install-deps.sh demo
	@$(MAKE) $(PARALLEL) --silent $(PROGRAM) $(DEMO_BROKER)
	@deploy/demo/run.sh $(BUILD) $(if $(filter demo-web,$@),web)

$(DEMO_BROKER): $(BUILD)/obj/deploy/demo/broker.o
	@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)
