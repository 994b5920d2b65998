# The files of the web page are built into the program as they are, so the build needs no Node.

PAGE := worker/serve/page
PAGE_FILES := $(sort $(patsubst $(PAGE)/%,%,$(wildcard \
	$(addprefix $(PAGE)/,*.html *.css *.js *.svg *.yaml */*.js */*.css vendor/*.txt))))

comma := ,
asset_arguments = $(subst -,_,$(subst .,_,$(subst /,_,$(1))))$(comma)"$(1)"
$(BUILD)/gen/assets.inc: FORCE
	@$(call write_list,ASSET,$(foreach file,$(PAGE_FILES),$(call asset_arguments,$(file))))

$(BUILD)/obj/worker/serve/assets.o: $(BUILD)/gen/assets.inc $(addprefix $(PAGE)/,$(PAGE_FILES))
lint-c/worker/serve/assets.c: $(BUILD)/gen/assets.inc
