# A Kafka and a PostgreSQL to develop against. Their data is in a temporary folder, to which DEV links.

DEV := .dev

.PHONY: dev-up dev-down
dev-up:
	@deploy/install-deps.sh servers
	@test -d $(DEV) || ln -sfn "$$(bash -c '. deploy/local/lib.sh && new_state_folder dev')" $(DEV)
	@deploy/servers.sh start $(DEV)
	@for prefix in LOOPSEAL LOOPSEAL_TEST; do \
		echo "export $${prefix}_BROKERS=$$(deploy/servers.sh address $(DEV) kafka)"; \
		echo "export $${prefix}_DATABASE=$$(deploy/servers.sh address $(DEV) postgres)"; \
	done | tee $(DEV)/env
	@echo "To point loopseal and the system tests at them: . $(DEV)/env"

dev-down:
	@if test -d $(DEV); then deploy/servers.sh kill $(DEV) && rm -rf "$$(realpath $(DEV))"; fi
	@rm -f $(DEV)
