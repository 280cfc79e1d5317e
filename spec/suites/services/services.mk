# `make services` injects known causes of stalls into real services on loopback, and checks that `stalls`
# names each. It needs root and a quiet machine, and takes about three minutes, so CI checks the kept
# recordings instead, which `make service-fixtures` renews together with examples/traces/tomcat*.data,
# whose figures docs/guide/stalls.md and the README quote.
SERVICES_NEEDS := file:/usr/share/tomcat10/lib/catalina.jar=tomcat10-common cmd:javac=default-jdk-headless \
  cmd:etcd=etcd-server cmd:node=nodejs cmd:redis-server=redis-server file:/usr/lib/postgresql=postgresql \
  file:/usr/bin/python3=python3
SERVICE_FIXTURES := tomcat-SIGSTOP tomcat-monitor tomcat-fsync tomcat-jcmd zgc-small-heap etcd-SIGSTOP \
  node-blocked-loop postgresql-table-lock redis-slow-script
IDLE_FIXTURES := tomcat-idle etcd-idle node-idle postgresql-idle redis-idle
KEEP := python3 -B spec/suites/services/keep.py $(BUILD)/gcm

.PHONY: services service-fixtures keep-service-fixtures
services: all
	@$(PACKAGES) install $(SERVICES_NEEDS)
	python3 -B spec/suites/services/check.py $(BUILD)/gcm $(BUILD)/services $(SERVICES)

service-fixtures: services
	$(MAKE) keep-service-fixtures

keep-service-fixtures:
	for name in $(SERVICE_FIXTURES) $(IDLE_FIXTURES); do \
	  case $$name in *-idle) seconds=1 ;; zgc-*) seconds=0.1 ;; *-jcmd) seconds=0.3 ;; *) seconds=0.04 ;; esac; \
	  $(KEEP) $(BUILD)/services/$$name spec/fixtures/services/$$name.data $$seconds && \
	  cp $(BUILD)/services/$$name.json spec/fixtures/services/$$name.data.expected.json || exit 1; \
	done
	$(KEEP) $(BUILD)/services/tomcat-fsync examples/traces/tomcat.data 0.2
	$(KEEP) $(BUILD)/services/tomcat-fsync-unlocked examples/traces/tomcat-fixed.data 0.25
