<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>laneswitch</groupId>
    <artifactId>jobs</artifactId>
    <version>0</version>
  </parent>
  <artifactId>avro</artifactId>
  <description>Writes the Avro samples, and fetches a real schema registry, for the tests of src/payload</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <version>1.12.2</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <!-- In no phase: the test that needs it asks for dependency:unpack@apicurio. -->
          <execution>
            <id>apicurio</id>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>io.apicurio</groupId>
                  <artifactId>apicurio-registry-app</artifactId>
                  <version>2.6.13.Final</version>
                  <type>tar.gz</type>
                  <classifier>all</classifier>
                </artifactItem>
              </artifactItems>
              <outputDirectory>${project.build.directory}/apicurio</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
