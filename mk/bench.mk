# The benchmark: see tests/bench/README.md.
#
#   make bench PARTS="copy latency" RECORDS=1000000 ROUNDS=5

BENCH := $(BUILD)/bench
BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/bench/tool/*.c))
BENCH_NEEDS_JAVA = $(if $(PARTS),$(filter streams%,$(PARTS)),yes)

.PHONY: bench bench-programs
bench:
	@deploy/install-deps.sh bench
	@$(MAKE) $(PARALLEL) bench-programs
	@LOOPSEAL_TEST_BINARY=$(PROGRAM) PYTHONPATH=tests/system $(PYTHON_BIN)/python tests/bench/bench.py \
		$(if $(RECORDS),--records $(RECORDS)) $(if $(ROUNDS),--rounds $(ROUNDS)) $(BENCH_FLAGS) $(PARTS)

bench-programs: $(PROGRAM) $(BENCH)/tool $(if $(BENCH_NEEDS_JAVA),$(BENCH)/classes/StreamsPeer.class)

$(BENCH)/tool: $(BENCH_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LDLIBS)

$(BENCH)/jars/.complete: tests/bench/streams/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(abspath $(@D))
	@touch $@

$(BENCH)/classes/StreamsPeer.class: $(wildcard tests/bench/streams/*.java) $(BENCH)/jars/.complete
	javac -Xlint:all,-path,-classfile -cp '$(BENCH)/jars/*' -d $(@D) $(filter %.java,$^)

-include $(BENCH_OBJECTS:.o=.d)
