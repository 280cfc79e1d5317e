# The HTML report carries Chart.js, taken from its package when gcm is built.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
BUILD_NEEDS += file:$(CHART_JS)=libjs-chart.js
EMBEDDED_ASSETS += gcm.formats.html.chart-library=$(CHART_JS)
