# `make help` prints the comments that start with two hashes.

##@ Variables
## TEST: What test-one and test-one-rust run: a Java class or Class#method, or part of a Rust test's name.
TEST =
## JDK: The JDK for test-one, as a version such as 25, or a folder.
JDK = $(OLDEST_JDK)
## DEVICES: The devices for test-one and fuzz, from cpu, jvm, ptx and hsail, with commas between.
DEVICES ?= cpu
## PROGRAMS: How many programs fuzz and test-heap generate.
PROGRAMS ?= 1000
## SEED: The seed of the first of them.
SEED ?= 1
## HEAPS: A pattern for the runs of test-heap, such as 'JDK 25.*G1'. By default it makes them all.
HEAPS ?=
## SOAK_DEVICES: The devices for soak. With cpu comes auto.
SOAK_DEVICES ?= cpu,ptx,hsail
## BENCH_JDK: The folder of the JDK that runs the benchmarks.
BENCH_JDK ?= $(OLDEST_JDK)
## ISPC: Your own ISPC compiler, for the native peers.
ISPC ?=
## OPENBLAS: The prefix of your own OpenMP build of OpenBLAS, for the same.
OPENBLAS ?=
## ARGS: More arguments for a benchmark.
ARGS =
## MODEL: The folder of the Llama model for test-llm and bench-llm. By default, a download of 270 MB.
MODEL ?= target/llm/SmolLM2-135M-Instruct
## KIT_JDK: The folder of the JDK that the GPU kit's runtime is cut from.
KIT_JDK ?= $(NEWEST_JDK)
## GRADLE: The Gradle that builds the Gradle example. By default, one is installed when a test needs it.
GRADLE ?= target/gradle/bin/gradle

# These are looked up when a recipe runs, since an earlier recipe may have installed them.
OLDEST_JDK = $(shell tools/list_jdks.sh | head -n 1 | cut -f 2)
NEWEST_JDK = $(shell tools/list_jdks.sh | tail -n 1 | cut -f 2)
CHOSEN_JDK = $(or $(shell tools/list_jdks.sh | awk -F '\t' '$$1 == "$(JDK)" { print $$2 }'), \
	$(wildcard $(JDK)), $(error JDK=$(JDK) is neither the version of an installed JDK nor a folder))
HAS_HSAIL_TOOLS = $(and $(shell command -v HSAILasm),$(shell command -v gccbrig-11))
CARGO = PATH="$(shell tools/find_rust.sh):$$PATH" cargo

MAVEN = JAVA_HOME="$(OLDEST_JDK)" mvn --batch-mode --no-transfer-progress
JAVA = "$(OLDEST_JDK)/bin/java" --enable-native-access=ALL-UNNAMED
JAR = java/target/sunda.jar
INSTALL = $(MAVEN) --quiet -f java/pom.xml install -Prelease -Dmaven.test.skip
# The Maven repository in which tests install Sunda, so that the user's own neither gains it nor supplies it.
REPOSITORY = $(CURDIR)/target/repository
DEMO = $(JAVA) -Dsunda.strict=true -cp $(JAR):target/demo/classes
VENV = target/venv
NVIDIA = target/nvidia
SIMULATED = $(CURDIR)/target/simulated
CHECK_SIMULATED = grep '^launches [1-9]' "$(SIMULATED)"/report* \
	&& ! grep -E '^(leaked_|context_references|violation)[a-z_]* [^0]' "$(SIMULATED)"/report*
KOTLIN_LAMBDAS = target/kotlin/classes/LambdasKt.class
MAVEN_TEST = $(MAVEN) -f java/pom.xml test
# Most of the tests' time goes to compiling kernels, with which C2 would only compete for the cores.
JAVA_TESTS = $(MAVEN_TEST) -Dsunda.test.options=-XX:TieredStopAtLevel=1
FIND_JDK21 = jdk21=$$(tools/install_jdk21.sh target/jdk21) && \
	{ [ -n "$$jdk21" ] || { echo "SKIPPED: the tests on JDK 21 need it, or micromamba" && [ -z "$$CI" ]; }; }
NEWEST_VERSION = $(shell tools/list_jdks.sh | tail -n 1 | cut -f 1)
LLM_MAVEN = JAVA_HOME="$(NEWEST_JDK)" MAVEN_OPTS="-XX:TieredStopAtLevel=1 $$MAVEN_OPTS" \
	mvn --batch-mode --no-transfer-progress -f examples/llm/pom.xml
UNLESS_ONE_JDK = [ "$(NEWEST_JDK)" = "$(OLDEST_JDK)" ] ||

# Java tests are chosen by JUnit tags, through -Dgroups. A class with no tag runs on cpu and jvm, on both JDKs.
#   every-device          It runs on ptx and hsail too.
#   ptx-too               It runs on ptx too.
#   ptx-only, hsail-only  It runs on that device alone.
#   one-jdk               It is long, and tests the compiler on bytecode that no JDK has a part in.
#   segments              It needs MemorySegment, so ptx runs it on the newest JDK too.
#   slow                  `make check` leaves it out.
#   behaviour, endurance, exact-maths, fuzz-*, heap   A longer form of it has a target of its own.
WITHOUT_GPU = !ptx-only & !hsail-only

# apt and Maven each allow one run at a time, and timings need an idle machine.
.NOTPARALLEL:
.PHONY: jar install library demo demo-classes llm help clean needs-build needs-test needs-lint

##@ Building
jar: library ## Build java/target/sunda.jar. This is the default.
	$(MAVEN) --quiet -f java/pom.xml package -Dmaven.test.skip

install: library ## Install dev.sunda:sunda in the local Maven repository.
	$(INSTALL)
	@echo "Installed dev.sunda:sunda in the local Maven repository"

library: needs-build ## Build the native library alone.
	$(CARGO) build --release --locked

demo: demo-classes ## Run five jobs. IMAGE=path filters that picture in place of a generated one.
	@$(DEMO) dev.sunda.demo.ImageFilter $${IMAGE:+"$$IMAGE"}
	@$(DEMO) dev.sunda.demo.Fractal
	@$(DEMO) dev.sunda.demo.OptionPrices
	@$(DEMO) dev.sunda.demo.Heat
	@$(DEMO) dev.sunda.demo.Clusters

demo-classes: jar
	"$(OLDEST_JDK)/bin/javac" --release 17 -Xlint:all -Werror -cp $(JAR) -d target/demo/classes \
		java/demo/dev/sunda/demo/*.java

llm: jar ## Build examples/llm/target/llm.jar, which runs a language model. It needs JDK 21.
	@[ $(NEWEST_VERSION) -ge 21 ] || { echo "The example needs JDK 21 or later" >&2; exit 1; }
	$(LLM_MAVEN) --quiet package -Dmaven.test.skip

help: ## Print this list.
	@sed -n -E -e 's/^##@ (.*)/\n\1/p' -e 's/^([a-z-]+):.* ## (.*)/\1\t\2/p' -e 's/^## ([A-Za-z_-]+): /\1\t/p' Makefile \
		| awk -F '\t' 'NF == 2 { printf "  %-21s %s\n", $$1, $$2; next } NR > 1'

clean: ## Remove all that was built or downloaded.
	rm -rf target java/target java/bench/target examples/llm/target

needs-build needs-test needs-lint:
	@tools/install_missing.sh $(@:needs-%=%)

##@ Everyday checks
.PHONY: check test-one test-one-rust lint lint-rust lint-java lint-scripts

check: needs-test library simulators kotlin-lambdas ## Run the quick Rust tests, and Java's on cpu: two or three minutes.
	$(CARGO) test --release --locked
	$(JAVA_TESTS) -Dsunda.test.devices=cpu -Dgroups='$(WITHOUT_GPU) & !slow'

test-one: needs-test library simulators kotlin-lambdas $(if $(findstring ptx,$(DEVICES)),nvidia-driver nvidia-tools)
test-one: ## Run one Java test: make test-one TEST=LoopsTest DEVICES=ptx JDK=25
	$(if $(TEST),,$(error Name a test, as in: make test-one TEST=LoopsTest))
	$(JAVA_TESTS) -Dtest='$(TEST)' -Dsunda.test.devices=$(DEVICES) -Dsunda.test.jdk="$(CHOSEN_JDK)"

test-one-rust: needs-test nvidia-tools ## Run the Rust tests whose names contain TEST.
	$(if $(TEST),,$(error Name a test, as in: make test-one-rust TEST=two_stores))
	@$(CARGO) test --release --locked --workspace -- --list '$(TEST)' | grep ': test$$' \
		|| { echo "No Rust test has $(TEST) in its name" >&2; exit 1; }
	$(CARGO) test --release --locked --workspace -- '$(TEST)'

lint: lint-scripts lint-rust lint-java ## Check formatting, warnings and types. Its parts are lint-{scripts,rust,java}.

lint-rust: needs-lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings

# All Java is compiled with -Xlint:all -Werror, so to compile it is to lint it.
lint-java: demo-classes kit-classes
	$(MAVEN) --quiet -f java/pom.xml test-compile

lint-scripts: $(VENV)/installed
	shellcheck tools/*.sh tests/*/*.sh .ci/run java/kit/run
	$(VENV)/bin/ruff check --no-cache --line-length 120 tools/*.py tests/llm/*.py
	$(VENV)/bin/mypy --strict --cache-dir $(VENV)/mypy-cache tools/*.py
	$(VENV)/bin/mypy --strict --cache-dir $(VENV)/mypy-cache --ignore-missing-imports tests/llm/*.py
	tools/draw_chart.py docs/performance.md | cmp - docs/speed.svg

$(VENV)/installed: tools/requirements.txt | needs-lint
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

##@ The tests that CI runs, after lint
.PHONY: test test-rust test-java test-jdk21 test-ptx test-hsail test-gpu-kit test-bench test-llm-tiny test-consumers

test: test-rust test-java test-jdk21 test-ptx test-hsail test-gpu-kit test-bench test-llm-tiny
test: test-consumers ## Run all of this group.

test-rust: needs-test nvidia-tools ## Test the compiler, the runtime and the simulators.
	$(CARGO) test --release --locked --workspace

test-java: needs-test library simulators kotlin-lambdas ## Test on cpu and jvm, on the oldest JDK and the newest.
	$(JAVA_TESTS) -Dgroups='$(WITHOUT_GPU)'
	$(UNLESS_ONE_JDK) $(MAVEN_TEST) -Dsunda.test.jdk="$(NEWEST_JDK)" -Dsunda.test.devices=cpu \
		-Dgroups='$(WITHOUT_GPU) & !one-jdk'

test-jdk21: needs-test library ## Test the use of the heap in place on JDK 21, which it installs if need be.
	$(FIND_JDK21) && if [ -n "$$jdk21" ]; then \
		$(JAVA_TESTS) -Dsunda.test.jdk="$$jdk21" -Dsunda.test.devices=cpu -Dtest='dev/sunda/heap/*Test'; fi

test-ptx: needs-test library simulators nvidia-driver nvidia-tools kotlin-lambdas ## Test on the simulated CUDA driver.
	rm -rf "$(SIMULATED)" && mkdir -p "$(SIMULATED)/modules"
	$(JAVA_TESTS) -Dsunda.test.devices=ptx -Dsunda.test.simulated="$(SIMULATED)" \
		-Dgroups='every-device | ptx-too | ptx-only'
	$(CHECK_SIMULATED)
	$(UNLESS_ONE_JDK) $(JAVA_TESTS) -Dsunda.test.jdk="$(NEWEST_JDK)" -Dsunda.test.devices=ptx \
		-Dsunda.test.simulated="$(SIMULATED)" -Dgroups=segments
	$(CHECK_SIMULATED)
	tools/check_ptx_modules.sh "$(SIMULATED)/modules" $(NVIDIA)/bin/ptxas target/simulators/cuda-recorder

test-hsail: needs-test library simulators kotlin-lambdas ## Test on the stand-in for Okra.
	rm -rf target/hsail-cache && mkdir target/hsail-cache
	$(if $(HAS_HSAIL_TOOLS), SUNDA_SIM_CACHE="$(CURDIR)/target/hsail-cache" \
		$(JAVA_TESTS) -Dsunda.test.devices=hsail -Dgroups='every-device | hsail-only', \
		@echo "SKIPPED: the HSAIL tests need HSAILasm and gccbrig-11" && [ -z "$$CI" ])

test-gpu-kit: gpu-kit ## Unpack the GPU kit elsewhere, and run it on the simulator.
	tools/test_gpu_kit.sh target/sunda-gpu-kit.tar.gz target/simulators/libcuda.so.1

test-bench: bench-classes ## Run a job of each suite once through bench-speed's harness.
	tools/test_bench.sh "$(NEWEST_JDK)/bin/java" -cp $(BENCH_CLASSES)

ifeq ($(shell [ "0$(NEWEST_VERSION)" -ge 22 ] && echo yes),yes)
test-llm-tiny: llm-bench-classes simulators ## Test examples/llm on cpu and ptx, with a tiny model of made-up weights.
	$(LLM_MAVEN) test
else
test-llm-tiny:
	@echo "SKIPPED: the tests of examples/llm need JDK 22" && [ -z "$$CI" ]
endif

test-consumers: install-for-tests gradle ## Build and run the Maven and Gradle examples.
	tests/consumers/test.sh "$(REPOSITORY)" "$(GRADLE)"

##@ Longer tests
.PHONY: test-maths test-heap test-driver-failures test-clone test-spark test-llm soak
.PHONY: fuzz fuzz-devices fuzz-calls fuzz-default fuzz-variants fuzz-tuned
MATHS = $(MAVEN_TEST) -Dgroups=exact-maths -Dsunda.test.arguments=20000000 -Dsunda.test.scale=100
SOAK = SUNDA_SIM_CACHE="$(CURDIR)/target/hsail-cache" $(MAVEN_TEST) -Dgroups=endurance -Dsunda.test.soak=true \
	-Dsunda.test.devices=$(SOAK_DEVICES)
FUZZ = $(JAVA_TESTS) -Dgroups=$@ -Dsunda.fuzz.programs=$(PROGRAMS) -Dsunda.fuzz.seed=$(SEED)

test-maths: needs-test library ## Compare Math's functions with the JVM's, bit for bit, at 20 million arguments.
	$(MATHS)
	$(UNLESS_ONE_JDK) $(MATHS) -Dsunda.test.jdk="$(NEWEST_JDK)"

test-heap: needs-test library ## Run the tests with objects under forced collections, on each JDK and kind of heap.
	$(FIND_JDK21) && tools/test_heap.sh $(PROGRAMS) $(SEED) '$(HEAPS)' "$$jdk21" env $(MAVEN_TEST)

# Failed calls that only give something back would each log a warning.
test-driver-failures: needs-test library simulators ## Repeat the behaviour suite's launches while driver calls fail.
	rm -rf "$(SIMULATED)" && mkdir -p "$(SIMULATED)"
	SUNDA_LOG=error $(MAVEN_TEST) -Dsunda.test.devices=ptx -Dsunda.test.simulated="$(SIMULATED)" \
		-Dsunda.test.failingCalls=true -Dgroups=behaviour
	$(CHECK_SIMULATED)

test-clone: gradle ## Build everything again in a fresh clone, and run the examples there.
	tests/consumers/test_clone.sh "$(GRADLE)"

test-spark: install-for-tests simulators ## Run the Spark example on two executors. Spark is a download of 220 MB.
	tests/spark/test.sh "$(REPOSITORY)" target/simulators/libcuda.so.1

test-llm: llm simulators $(MODEL) ## Compare examples/llm with the transformers library. It needs micromamba.
	tests/llm/reference.sh "$(MODEL)" target/llm
	$(LLM_MAVEN) test -Dtest=ReferenceCheck -Dllm.cases="$(CURDIR)/target/llm/cases"

target/llm/SmolLM2-135M-Instruct:
	curl --fail --location --no-progress-meter --create-dirs --output-dir $@.part --remote-name-all $(addprefix \
		https://huggingface.co/HuggingFaceTB/$(@F)/resolve/main/, \
		config.json generation_config.json tokenizer.json tokenizer_config.json model.safetensors)
	mv $@.part $@

soak: needs-test library simulators ## Run the endurance tests at length, on both JDKs.
	rm -rf target/hsail-cache && mkdir target/hsail-cache
	$(SOAK)
	$(UNLESS_ONE_JDK) $(SOAK) -Dsunda.test.jdk="$(NEWEST_JDK)"

fuzz: fuzz-devices fuzz-calls fuzz-default fuzz-variants fuzz-tuned ## Run the next five.

fuzz-devices: library simulators ## Compare generated programs with the JVM, on DEVICES.
	$(FUZZ) -Dsunda.test.devices=$(DEVICES)

fuzz-calls: library simulators ## Do so with programs of deep and shared calls.
	$(FUZZ) -Dsunda.test.devices=$(DEVICES)

fuzz-default: library ## Do so under default settings.
	$(FUZZ)

fuzz-variants: library ## Do so with tuned variants, and with the code for other processors.
	$(FUZZ) -Dsunda.test.devices=cpu

# The newest JDK has the segments.
fuzz-tuned: library ## Run the whole behaviour suite with tuned variants.
	$(JAVA_TESTS) -Dgroups=behaviour -Dsunda.test.devices=cpu -Dsunda.test.jdk="$(NEWEST_JDK)" \
		-Djunit.jupiter.extensions.autodetection.enabled=true

##@ Benchmarks, which docs/performance.md explains
# `make bench-NAME` starts a JVM with the arguments in bench.NAME.
BENCHMARKS = speed programs auto agent reductions start compile logging pauses marshal in-place off-heap segments \
	launch growth
BENCH_CLASSES = $(JAR):java/bench/target/classes:target/bench-jdk22
BENCH = "$(BENCH_JDK)/bin/java" --enable-native-access=ALL-UNNAMED -Dsunda.device=cpu -Dsunda.cache.disk=off \
	-cp $(BENCH_CLASSES)
PEER_TOOLS = target/peer-tools
.PHONY: bench $(BENCHMARKS:%=bench-%) bench-instructions bench-spark bench-classes peers chart
.PHONY: bench-llm llm-bench-classes

bench: $(BENCHMARKS:%=bench-%) bench-instructions ## Run all of them but bench-spark and bench-llm.

$(BENCHMARKS:%=bench-%): bench-%: bench-classes
	$(BENCH) $(bench.$*) $(ARGS)

## bench-speed: Time all suites beside parallel streams and native code. ARGS=--help lists the options.
bench.speed = dev.sunda.bench.speed.SpeedReport target/peers
bench-speed: peers
## bench-programs: Time the everyday jobs as whole programs, with and without the agent.
bench.programs = dev.sunda.bench.speed.ProgramTimes $(JAR) target/bench-home
## bench-auto: Time the default device beside the JDK's parallel code, from 10 items to 10 million.
bench.auto = -Dsunda.device=auto dev.sunda.bench.AutoTimes
## bench-agent: Time unchanged programs with and without the agent.
bench.agent = dev.sunda.bench.AgentTimes
## bench-reductions: Time reductions and a scan beside the JDK and C.
bench.reductions = -Dsunda.strict=true dev.sunda.bench.ReductionTimes target/libreductions.so
bench-reductions: target/libreductions.so
## bench-start: Time whole JVMs that run one short job.
bench.start = dev.sunda.bench.StartUpTimes target/cache
## bench-compile: Time each workload's compilation.
bench.compile = dev.sunda.bench.CompileTimes
## bench-logging: Time kernels in which a few items make a log call.
bench.logging = dev.sunda.bench.RareLogCalls
## bench-pauses: Measure how long a launch holds up the collector.
bench.pauses = -XX:+UseG1GC -Xmx512m -Dsunda.strict=true dev.sunda.bench.CollectorPauses
## bench-marshal: Time the copying of objects.
bench.marshal = -Xmx3g -Dsunda.objects=copy -Dsunda.strict=true dev.sunda.bench.MarshallingTimes
## bench-in-place: Time launches that touch little of a large table or map, and nested arrays beside flat ones.
bench.in-place = -Xmx3g -Dsunda.strict=true dev.sunda.bench.objects.InPlaceTimes
## bench-off-heap: Time kernels over buffers, after bench-segments.
bench.off-heap = -Dsunda.strict=true dev.sunda.bench.OffHeapTimes
bench-off-heap: bench-segments
## bench-segments: Time kernels over memory segments, on the newest JDK.
bench.segments = -Dsunda.strict=true java/bench/SegmentTimes.java
bench-segments: override BENCH_JDK = $(NEWEST_JDK)
## bench-launch: Time warm launches of 512 items.
bench.launch = -Dsunda.strict=true dev.sunda.bench.LaunchTimes
## bench-growth: Time each workload with ten times the work.
bench.growth = dev.sunda.bench.GrowthTimes

bench-instructions: bench-classes simulators nvidia-tools ## Count the GPU kernels' instructions beside CUDA C's.
	rm -rf target/ptx
	$(BENCH) -Dsunda.device=ptx -Dsunda.strict=true -Dsunda.cuda.library=$(CURDIR)/target/simulators/libcuda.so.1 \
		dev.sunda.bench.DumpKernels target/ptx
	tools/count_instructions.py target/ptx

bench-spark: install-for-tests ## Time a Spark job with and without Sunda.
	tests/spark/bench.sh "$(REPOSITORY)"

LLM_CLASSES = $(JAR):java/bench/target/classes:examples/llm/target/llm.jar

bench-llm: llm-bench-classes $(MODEL) ## Time examples/llm beside streams and the Vector API. ARGS='TOKENS TURNS'
	"$(NEWEST_JDK)/bin/java" -cp $(LLM_CLASSES):target/llm/bench example.llm.DecodeTimes target/llm/streams \
		"$(MODEL)" $(ARGS)

# Before JDK 22, the warning about an incubating module cannot be turned off.
llm-bench-classes: llm bench-classes
	"$(NEWEST_JDK)/bin/javac" -Xlint:all,-incubating -Werror --add-modules jdk.incubator.vector -cp $(LLM_CLASSES) \
		-d target/llm/bench java/bench/llm/example/llm/*.java
	"$(NEWEST_JDK)/bin/javac" -Xlint:all -Werror -cp $(JAR) -d target/llm/streams \
		java/bench/llm/streams/dev/sunda/Sunda.java

chart: ## Draw docs/speed.svg from docs/performance.md.
	tools/draw_chart.py docs/performance.md >docs/speed.svg

bench-classes: jar
	$(MAVEN) --quiet -f java/bench/pom.xml compile
	[ $(NEWEST_VERSION) -lt 22 ] || "$(NEWEST_JDK)/bin/javac" --release 22 \
		-Xlint:all -Werror -cp java/bench/target/classes -d target/bench-jdk22 java/bench/jdk22/*.java

peers: needs-build ## Build bench-speed's native peers. With micromamba, it first installs ISPC and OpenBLAS.
	$(if $(and $(ISPC),$(OPENBLAS)),,tools/install_peer_tools.sh $(PEER_TOOLS))
	ISPC="$(or $(ISPC),$$(PATH="$(CURDIR)/$(PEER_TOOLS)/bin:$$PATH" command -v ispc))" \
		OPENBLAS="$(or $(OPENBLAS),$$([ ! -f $(PEER_TOOLS)/installed ] || echo $(PEER_TOOLS)))" \
		tools/build_peers.sh target/peers

target/libreductions.so: java/bench/peers/reductions.c | needs-build
	mkdir -p target
	cc -O3 -march=native -fopenmp -Wall -Wextra -Werror -shared -fPIC -isystem "$(OLDEST_JDK)/include" \
		-isystem "$(OLDEST_JDK)/include/linux" $< -lm -o $@

##@ GPU tools
.PHONY: gpu-kit gpu-kit-sanitizer kit-classes simulators nvidia-tools nvidia-driver
.PHONY: kotlin-lambdas install-for-tests gradle

gpu-kit: kit-classes simulators nvidia-tools ## Pack the tests and timings for a host with a real GPU.
	rm -rf target/kit-jars
	$(MAVEN) --quiet -f java/pom.xml test-compile -Pgpu-kit
	tools/build_gpu_kit.sh "$(KIT_JDK)"

gpu-kit-sanitizer: ## Pack compute-sanitizer for a host that has no CUDA toolkit.
	tools/build_kit_sanitizer.sh

kit-classes: bench-classes
	"$(OLDEST_JDK)/bin/javac" --release 17 -Xlint:all -Werror -cp java/bench/target/classes -d target/kit-classes \
		java/kit/dev/sunda/kit/*.java

# Few systems have the HSAIL tools, and only running a kernel needs them. A running test may have an old library
# mapped, so `install` is used, which does not write into it.
simulators: needs-build ## Build the simulated drivers in target/simulators.
	-@tools/install_missing.sh hsail
	$(CARGO) build --release --locked --package cuda-simulator
	$(CARGO) build --release --locked --package okra-simulator --examples
	mkdir -p target/simulators/earlier
	install target/release/libcuda_simulator.so target/simulators/libcuda.so.1
	install target/release/examples/libokra_current.so target/simulators/libokra_x86_64.so
	install target/release/examples/libokra_earlier.so target/simulators/earlier/libokra_x86_64.so
	cp target/release/cuda-recorder target/simulators

nvidia-tools: needs-test ## Install ptxas, NVRTC and the disassemblers in target/nvidia.
	tools/install_nvidia_tools.sh $(NVIDIA)

nvidia-driver:
	tools/install_nvidia_driver.sh target/nvidia-driver

# The rest is what tests need first.

kotlin-lambdas: $(KOTLIN_LAMBDAS)

$(KOTLIN_LAMBDAS): java/kotlin/pom.xml java/kotlin/src/Lambdas.kt | needs-build
	$(MAVEN) --quiet -f java/kotlin/pom.xml kotlin:compile

install-for-tests: library
	tests/consumers/private_repository.sh "$(REPOSITORY)"
	$(INSTALL) -Dmaven.repo.local="$(REPOSITORY)"

gradle:
	$(if $(filter target/gradle/%,$(GRADLE)),tools/install_gradle.sh target/gradle)
