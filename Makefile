# Programs, first seed and devices for `make fuzz` and its parts.
PROGRAMS ?= 1000
SEED ?= 1
DEVICES ?= cpu
# The devices for `make soak`. With cpu comes auto.
SOAK_DEVICES ?= cpu,ptx,hsail
# The JDK that the GPU kit's runtime is cut from.
KIT_JDK ?= $(NEWEST_JDK)
# The JDK that runs the benchmarks.
BENCH_JDK ?= $(OLDEST_JDK)
# The Gradle that builds the Gradle example. This one is installed when a test needs it.
GRADLE ?= target/gradle/bin/gradle

# These are looked up when a recipe runs, since an earlier recipe may have installed them.
OLDEST_JDK = $(shell tools/list_jdks.sh | head -n 1 | cut -f 2)
NEWEST_JDK = $(shell tools/list_jdks.sh | tail -n 1 | cut -f 2)
HAS_HSAIL_TOOLS = $(and $(shell command -v HSAILasm),$(shell command -v gccbrig-11))
CARGO = PATH="$(shell tools/find_rust.sh):$$PATH" cargo

MAVEN = JAVA_HOME="$(OLDEST_JDK)" mvn --batch-mode --no-transfer-progress
JAVA = "$(OLDEST_JDK)/bin/java" --enable-native-access=ALL-UNNAMED
JAR = java/target/sunda.jar
INSTALL = $(MAVEN) --quiet -f java/pom.xml install -Prelease -Dmaven.test.skip
# The Maven repository in which tests install Sunda, so that the user's own neither gains it nor supplies it.
REPOSITORY = $(CURDIR)/target/repository
DEMO = $(JAVA) -Dsunda.strict=true -cp $(JAR):target/demo/classes
BENCH = "$(BENCH_JDK)/bin/java" --enable-native-access=ALL-UNNAMED -Dsunda.device=cpu \
	-cp '$(JAR):java/bench/target/classes:java/bench/target/dependency/*'
VENV = target/venv
NVIDIA = target/nvidia
SIMULATED = $(CURDIR)/target/simulated
CHECK_SIMULATED = grep '^launches [1-9]' "$(SIMULATED)"/report* \
	&& ! grep -E '^(leaked_|context_references|violation)[a-z_]* [^0]' "$(SIMULATED)"/report*
# Most of the tests' time goes to compiling kernels, with which C2 would only compete for the cores.
JAVA_TESTS = $(MAVEN) -f java/pom.xml test -Dsunda.test.options=-XX:TieredStopAtLevel=1
FUZZ = $(JAVA_TESTS) -Dsunda.fuzz.programs=$(PROGRAMS) -Dsunda.fuzz.seed=$(SEED)
# These are long, and test the compiler on bytecode that no JDK has a part in.
SAME_ON_EVERY_JDK = !GeneratedProgramsTest,!OtherProcessorsTest,!OtherCompilersTest,!OperatorsTest,!AccessPatternsTest,!TunedKernelsTest
DEVICE_TESTS = dev/sunda/behaviour/*Test,dev/sunda/libraries/*Test,GeneratedProgramsTest
KOTLIN_LAMBDAS = target/kotlin/classes/LambdasKt.class
ENDURANCE_TESTS = dev/sunda/endurance/*Test
SOAK = SUNDA_SIM_CACHE="$(CURDIR)/target/hsail-cache" $(MAVEN) -f java/pom.xml test -Dsunda.test.soak=true \
	-Dtest='$(ENDURANCE_TESTS)' -Dsunda.test.devices=$(SOAK_DEVICES)
HSAIL_TESTS = $(DEVICE_TESTS),$(ENDURANCE_TESTS),dev/sunda/hsail/*Test

# apt and Maven each allow one run at a time, and timings need an idle machine.
.NOTPARALLEL:
.PHONY: soak chart bench-growth bench-launch bench-agent bench-off-heap bench-reductions bench-start
.PHONY: fuzz-devices fuzz-default fuzz-variants fuzz-tuned
.PHONY: install install-for-tests gradle test-consumers test-clone test-spark bench-spark
.PHONY: bench-instructions gpu-kit gpu-kit-sanitizer kit-classes test-gpu-kit test-driver-failures test-hsail
.PHONY: jar library demo demo-classes test test-rust test-java test-ptx fuzz lint lint-rust lint-java lint-scripts \
	nvidia-driver bench bench-classes bench-speed bench-auto bench-compile bench-logging bench-pauses bench-marshal \
	simulators nvidia-tools kotlin-lambdas clean needs-build needs-test needs-lint

jar: library
	$(MAVEN) --quiet -f java/pom.xml package -Dmaven.test.skip

install: library
	$(INSTALL)
	@echo "Installed dev.sunda:sunda in the local Maven repository"

library: needs-build
	$(CARGO) build --release --locked

# IMAGE=path filters that picture in place of a generated one.
demo: demo-classes
	@$(DEMO) dev.sunda.demo.ImageFilter $${IMAGE:+"$$IMAGE"}
	@$(DEMO) dev.sunda.demo.Fractal
	@$(DEMO) dev.sunda.demo.OptionPrices
	@$(DEMO) dev.sunda.demo.Heat
	@$(DEMO) dev.sunda.demo.Clusters

demo-classes: jar
	"$(OLDEST_JDK)/bin/javac" --release 17 -Xlint:all -Werror -cp $(JAR) -d target/demo/classes \
		java/demo/dev/sunda/demo/*.java

test: test-rust test-java test-ptx test-hsail test-gpu-kit test-consumers

test-rust: needs-test nvidia-tools
	$(CARGO) test --release --locked --workspace

test-java: needs-test library simulators kotlin-lambdas
	$(JAVA_TESTS)
	[ "$(NEWEST_JDK)" = "$(OLDEST_JDK)" ] || $(MAVEN) -f java/pom.xml test -Dsunda.test.jdk="$(NEWEST_JDK)" \
		-Dsunda.test.devices=cpu -Dtest='*Test,!dev/sunda/cuda/*,!dev/sunda/hsail/*,$(SAME_ON_EVERY_JDK)'

test-ptx: needs-test library simulators nvidia-driver nvidia-tools kotlin-lambdas
	rm -rf "$(SIMULATED)" && mkdir -p "$(SIMULATED)/modules"
	$(JAVA_TESTS) -Dsunda.test.devices=ptx -Dsunda.test.simulated="$(SIMULATED)" \
		-Dtest='$(DEVICE_TESTS),$(ENDURANCE_TESTS),dev/sunda/cuda/*Test,dev/sunda/ptx/*Test,!LifecycleTest'
	$(CHECK_SIMULATED)
	[ "$(NEWEST_JDK)" = "$(OLDEST_JDK)" ] || $(JAVA_TESTS) -Dsunda.test.jdk="$(NEWEST_JDK)" -Dsunda.test.devices=ptx \
		-Dsunda.test.simulated="$(SIMULATED)" -Dtest=SegmentsTest
	$(CHECK_SIMULATED)
	tools/check_ptx_modules.sh "$(SIMULATED)/modules" $(NVIDIA)/bin/ptxas target/simulators/cuda-recorder

# Failed calls that only give something back would each log a warning.
test-driver-failures: needs-test library simulators
	rm -rf "$(SIMULATED)" && mkdir -p "$(SIMULATED)"
	SUNDA_LOG=error $(MAVEN) -f java/pom.xml test -Dsunda.test.devices=ptx -Dsunda.test.simulated="$(SIMULATED)" \
		-Dsunda.test.failingCalls=true -Dtest='dev/sunda/behaviour/*Test'
	$(CHECK_SIMULATED)

test-hsail: needs-test library simulators kotlin-lambdas
	rm -rf target/hsail-cache && mkdir target/hsail-cache
	$(if $(HAS_HSAIL_TOOLS), SUNDA_SIM_CACHE="$(CURDIR)/target/hsail-cache" \
		$(JAVA_TESTS) -Dsunda.test.devices=hsail -Dtest='$(HSAIL_TESTS)', \
		@echo "SKIPPED: the HSAIL tests need HSAILasm and gccbrig-11" && [ -z "$$CI" ])

test-consumers: install-for-tests gradle
	tests/consumers/test.sh "$(REPOSITORY)" "$(GRADLE)"

# This builds everything again, from nothing.
test-clone: gradle
	tests/consumers/test_clone.sh "$(GRADLE)"

# Spark is a download of 220 MB.
test-spark: install-for-tests simulators
	tests/spark/test.sh "$(REPOSITORY)" target/simulators/libcuda.so.1

install-for-tests: library
	tests/consumers/private_repository.sh "$(REPOSITORY)"
	$(INSTALL) -Dmaven.repo.local="$(REPOSITORY)"

gradle:
	$(if $(filter target/gradle/%,$(GRADLE)),tools/install_gradle.sh target/gradle)

# Few systems have the HSAIL tools, and only running a kernel needs them. A running test may have an old library
# mapped, so `install` is used, which does not write into it.
simulators: needs-build
	-@tools/install_missing.sh hsail
	$(CARGO) build --release --locked --package cuda-simulator
	$(CARGO) build --release --locked --package okra-simulator --examples
	mkdir -p target/simulators/earlier
	install target/release/libcuda_simulator.so target/simulators/libcuda.so.1
	install target/release/examples/libokra_current.so target/simulators/libokra_x86_64.so
	install target/release/examples/libokra_earlier.so target/simulators/earlier/libokra_x86_64.so
	cp target/release/cuda-recorder target/simulators

kotlin-lambdas: $(KOTLIN_LAMBDAS)

$(KOTLIN_LAMBDAS): java/kotlin/pom.xml java/kotlin/src/Lambdas.kt | needs-build
	$(MAVEN) --quiet -f java/kotlin/pom.xml kotlin:compile

nvidia-tools: needs-test
	tools/install_nvidia_tools.sh $(NVIDIA)

nvidia-driver:
	tools/install_nvidia_driver.sh target/nvidia-driver

soak: needs-test library simulators
	rm -rf target/hsail-cache && mkdir target/hsail-cache
	$(SOAK)
	[ "$(NEWEST_JDK)" = "$(OLDEST_JDK)" ] || $(SOAK) -Dsunda.test.jdk="$(NEWEST_JDK)"

fuzz: fuzz-devices fuzz-default fuzz-variants fuzz-tuned

fuzz-devices: library simulators
	$(FUZZ) -Dtest=GeneratedProgramsTest -Dsunda.test.devices=$(DEVICES)

fuzz-default: library
	$(FUZZ) -Dtest=DefaultSettingsTest

fuzz-variants: library
	$(FUZZ) -Dtest=OtherProcessorsTest,TunedKernelsTest -Dsunda.test.devices=cpu

# The whole behaviour suite, on the newest JDK so that it has the segments.
fuzz-tuned: library
	$(JAVA_TESTS) -Dtest='dev/sunda/behaviour/*Test' -Dsunda.test.devices=cpu -Dsunda.test.jdk="$(NEWEST_JDK)" \
		-Djunit.jupiter.extensions.autodetection.enabled=true

lint: lint-scripts lint-rust lint-java

lint-rust: needs-lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings

# All Java is compiled with -Xlint:all -Werror, so to compile it is to lint it.
lint-java: demo-classes kit-classes
	$(MAVEN) --quiet -f java/pom.xml test-compile

lint-scripts: $(VENV)/installed
	shellcheck tools/*.sh tests/*/*.sh .ci/run java/kit/run
	$(VENV)/bin/ruff check --no-cache --line-length 120 tools/*.py
	$(VENV)/bin/mypy --strict --cache-dir $(VENV)/mypy-cache tools/*.py
	tools/draw_chart.py docs/performance.md | cmp - docs/speed.svg

$(VENV)/installed: tools/requirements.txt | needs-lint
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

bench: bench-speed bench-auto bench-agent bench-reductions bench-start bench-compile bench-logging bench-pauses \
	bench-marshal bench-off-heap bench-instructions bench-launch bench-growth

bench-speed: bench-classes
	$(BENCH) dev.sunda.bench.SpeedReport

bench-launch: bench-classes
	$(BENCH) -Dsunda.strict=true dev.sunda.bench.LaunchTimes

bench-growth: bench-classes
	$(BENCH) dev.sunda.bench.GrowthTimes

bench-auto: bench-classes
	$(BENCH) -Dsunda.device=auto dev.sunda.bench.AutoTimes

bench-agent: bench-classes
	$(BENCH) dev.sunda.bench.AgentTimes

bench-compile: bench-classes
	$(BENCH) dev.sunda.bench.CompileTimes

bench-pauses: bench-classes
	$(BENCH) -XX:+UseG1GC -Xmx512m -Dsunda.strict=true dev.sunda.bench.CollectorPauses

bench-marshal: bench-classes
	$(BENCH) -Xmx3g -Dsunda.strict=true dev.sunda.bench.MarshallingTimes

bench-reductions: bench-classes
	cc -O3 -march=native -fopenmp -Wall -Wextra -Werror -shared -fPIC -isystem "$(OLDEST_JDK)/include" \
		-isystem "$(OLDEST_JDK)/include/linux" java/bench/c/reductions.c -lm -o target/libreductions.so
	$(BENCH) -Dsunda.strict=true dev.sunda.bench.ReductionTimes target/libreductions.so

bench-start: bench-classes
	$(BENCH) dev.sunda.bench.StartUpTimes target/cache

bench-spark: install-for-tests
	tests/spark/bench.sh "$(REPOSITORY)"

bench-off-heap: bench-classes
	$(BENCH) -Dsunda.strict=true dev.sunda.bench.OffHeapTimes
	$(subst $(BENCH_JDK),$(NEWEST_JDK),$(BENCH)) -Dsunda.strict=true java/bench/SegmentTimes.java

bench-logging: bench-classes
	$(BENCH) dev.sunda.bench.RareLogCalls

bench-instructions: bench-classes simulators nvidia-tools
	rm -rf target/ptx
	$(BENCH) -Dsunda.device=ptx -Dsunda.strict=true -Dsunda.cuda.library=$(CURDIR)/target/simulators/libcuda.so.1 \
		dev.sunda.bench.DumpKernels target/ptx
	tools/count_instructions.py target/ptx

bench-classes: jar
	$(MAVEN) --quiet -f java/bench/pom.xml compile

chart:
	tools/draw_chart.py docs/performance.md >docs/speed.svg

gpu-kit: kit-classes simulators nvidia-tools
	rm -rf target/kit-jars
	$(MAVEN) --quiet -f java/pom.xml test-compile -Pgpu-kit
	tools/build_gpu_kit.sh "$(KIT_JDK)"

gpu-kit-sanitizer:
	tools/build_kit_sanitizer.sh

kit-classes: bench-classes
	"$(OLDEST_JDK)/bin/javac" --release 17 -Xlint:all -Werror -cp java/bench/target/classes -d target/kit-classes \
		java/kit/dev/sunda/kit/*.java

test-gpu-kit: gpu-kit
	tools/test_gpu_kit.sh target/sunda-gpu-kit.tar.gz target/simulators/libcuda.so.1

clean:
	rm -rf target java/target java/bench/target

needs-build needs-test needs-lint:
	@tools/install_missing.sh $(@:needs-%=%)
