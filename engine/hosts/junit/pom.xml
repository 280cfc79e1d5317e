<?xml version="1.0" encoding="UTF-8"?>
<!-- The jar carries this, so that `mvn install:install-file` needs no coordinates. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gcm</groupId>
  <artifactId>gcm-junit</artifactId>
  <version>0.1.0</version>
  <description>Budgets on the bytes, pauses and counters of a JUnit 5 test, checked by gcm</description>
</project>
