<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.sunda</groupId>
  <artifactId>sunda</artifactId>
  <version>0.1.0</version>

  <name>Sunda</name>
  <description>Runs an ordinary Java lambda on every SIMD lane and core, and gives the JVM's answer.</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>1980-02-01T00:00:00Z</project.build.outputTimestamp>
    <!-- Where cargo left the native library, and the platform that it was built for. -->
    <sunda.library.directory>${project.basedir}/../target/release</sunda.library.directory>
    <sunda.library.platform>linux-x86_64</sunda.library.platform>
    <!-- The JDK that runs the tests, and more options for it. -->
    <sunda.test.jdk>${java.home}</sunda.test.jdk>
    <sunda.test.options></sunda.test.options>
    <!-- The CUDA driver that tests load. To test on a card, set sunda.cuda.library to libcuda.so.1. -->
    <sunda.test.cuda.simulator>${project.basedir}/../target/simulators/libcuda.so.1</sunda.test.cuda.simulator>
    <sunda.cuda.library>${sunda.test.cuda.simulator}</sunda.cuda.library>
    <!-- The same for Okra. -->
    <sunda.test.okra.simulator>${project.basedir}/../target/simulators/libokra_x86_64.so</sunda.test.okra.simulator>
    <sunda.okra.library>${sunda.test.okra.simulator}</sunda.okra.library>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.11.4</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>ch.obermuhlner</groupId>
      <artifactId>big-math</artifactId>
      <version>2.3.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>9.8</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jdt</groupId>
      <artifactId>ecj</artifactId>
      <version>3.40.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>sunda</finalName>

    <resources>
      <resource>
        <directory>${sunda.library.directory}</directory>
        <targetPath>dev/sunda/native/${sunda.library.platform}</targetPath>
        <includes>
          <include>libsunda.so</include>
        </includes>
      </resource>
      <resource>
        <directory>${project.basedir}/..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>LICENSE</include>
          <include>NOTICE</include>
        </includes>
      </resource>
    </resources>

    <plugins>
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.4.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <compilerArgs>
            <arg>-Xlint:all</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <useModulePath>false</useModulePath>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
        <configuration>
          <archive>
            <manifest>
              <mainClass>dev.sunda.internal.Main</mainClass>
            </manifest>
            <manifestEntries>
              <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
            </manifestEntries>
          </archive>
        </configuration>
        <executions>
          <!-- Before the tests, since some of them start a JVM on the jar. -->
          <execution>
            <id>default-jar</id>
            <phase>process-test-classes</phase>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.2</version>
        <configuration>
          <jvm>${sunda.test.jdk}/bin/java</jvm>
          <useModulePath>false</useModulePath>
          <argLine>-XX:-OmitStackTraceInFastThrow --enable-native-access=ALL-UNNAMED ${sunda.test.options}</argLine>
          <systemPropertyVariables>
            <sunda.test.jar>${project.build.directory}/${project.build.finalName}.jar</sunda.test.jar>
            <sunda.test.library.directory>${sunda.library.directory}</sunda.test.library.directory>
            <sunda.test.nvidia.driver>${project.basedir}/../target/nvidia-driver</sunda.test.nvidia.driver>
            <sunda.cuda.library>${sunda.cuda.library}</sunda.cuda.library>
            <sunda.test.cuda.simulator>${sunda.test.cuda.simulator}</sunda.test.cuda.simulator>
            <sunda.okra.library>${sunda.okra.library}</sunda.okra.library>
            <sunda.test.okra.simulator>${sunda.test.okra.simulator}</sunda.test.okra.simulator>
          </systemPropertyVariables>
          <excludes>
            <exclude>**/*$*</exclude>
            <!-- These run under make test-ptx and make test-hsail. -->
            <exclude>dev/sunda/cuda/**</exclude>
            <exclude>dev/sunda/hsail/**</exclude>
          </excludes>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.1.3</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Gathers the jars that run the tests without Maven. -->
    <profile>
      <id>gpu-kit</id>
      <dependencies>
        <dependency>
          <groupId>org.junit.platform</groupId>
          <artifactId>junit-platform-console</artifactId>
          <version>1.11.4</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.8.1</version>
            <executions>
              <execution>
                <phase>test-compile</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <outputDirectory>${project.basedir}/../target/kit-jars</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
