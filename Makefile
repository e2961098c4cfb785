MODULE := github.com/landfall-workflows/landfall

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64,linux/arm64,windows/amd64
TOOLS     ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/landfall/tools
TESTFLAGS ?=
SEED      ?= 1
FUZZTIME  ?= 1m
FROM      ?= HEAD

DIST_PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64

CLIENT_PACKAGES = hera=5.18.0 python=3.12 grpcurl=1.9.3 curl jq
CLIENTS         = $(TOOLS)/.clients.env
HELM            = $(TOOLS)/.helm.env

STAMP_VERSION = -X $(MODULE)/pkg/platform/version.release=$(VERSION)

export CGO_ENABLED := 0
# The images are built with -trimpath. With it everywhere, the dependencies are compiled only once.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# The cluster tests use the cluster that KUBECONFIG names, or else the one in test/testbed.
IN_CLUSTER := $(if $(KUBECONFIG),,test/testbed/cluster up && test/testbed/cluster s3 && test/testbed/cluster exec)
WITH_HELM   = export PATH='$(HELM)/bin':"$$PATH" &&

.PHONY: help build test test-race test-race-all test-cluster test-docker test-docker-all test-helm test-upgrade test-dist dist helm test-postgres test-clients clients test-browser bench-browser test-telemetry promtool release-api test-windows windows cross test-chaos chaos chaos-controls simulate fuzz bench bench-services bench-docker bench-cluster docs generate check-generated lint images push modules tools buf golangci-lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	GOWORK=off go build -ldflags '$(STAMP_VERSION)' -o bin/ ./cmd/...

cross: ## Build landfall for Windows and macOS into bin/SYSTEM-ARCH
	for target in windows-amd64 darwin-arm64; do \
		GOWORK=off GOOS=$${target%-*} GOARCH=$${target#*-} go build -ldflags '$(STAMP_VERSION)' -o bin/$$target/ ./cmd/landfall || exit; \
	done

dist: ## Build landfall for DIST_PLATFORMS, as archives with checksums in dist/
	go run ./deploy/release -version '$(VERSION)' -platforms '$(DIST_PLATFORMS)'

test: ## Run the tests that need only Go
	GOWORK=off go test $(TESTFLAGS) ./...

# SQLite, which is translated C, keeps its data where the detector does not look. Checking it would only triple the time.
RACE = GOWORK=off CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race $(TESTFLAGS) \
	-gcflags='modernc.org/...=-dwarf=false -d=checkptr=0' -gcflags='modernc.org/sqlite/lib=-dwarf=false -d=checkptr=0 -race=false'

# A package is taken to run goroutines if it or its tests import one of these.
CONCURRENT = [[ /](context|sync|sync/atomic|net|net/http|os/exec|synctest|databasetest|rpctest)[] ]
# These do, and start none. The services' tests use them side by side.
SEQUENTIAL = /(engine|expression|definition|schedule|spec)$$

test-race: ## Run those that have goroutines under the race detector, which needs a C compiler
	$(RACE) $$(go list -f '{{.ImportPath}} {{.Imports}} {{.TestImports}} {{.XTestImports}}' ./... | \
		grep -E '$(CONCURRENT)' | cut -d ' ' -f 1 | grep -Ev '$(SEQUENTIAL)|/cmd/landfall$$')

test-race-all: ## The same for every package, and for the CLI's scripts
	$(RACE) ./...

test-cluster: modules helm ## Run the tests that need Kubernetes (as root, or with KUBECONFIG)
	$(WITH_HELM) $(IN_CLUSTER) go test -count=1 -timeout=20m $(TESTFLAGS) $$(go list ./test/... | grep -v -e /test/browser -e /test/chaos -e /test/clients -e /test/dist -e /test/docker -e /test/helm -e /test/postgres -e /test/telemetry -e /test/windows)

test-docker: ## Run workflows on Docker and Podman, which it installs and starts (as root)
	go test -count=1 -timeout=20m -parallel=4 $(TESTFLAGS) ./test/docker

test-docker-all: ## The same, with every test on Podman too
	go test -count=1 -timeout=20m -parallel=4 ./test/docker -docker.all $(TESTFLAGS)

test-helm: modules helm ## Install the chart in its other shapes, restore a backup, and try the doctor
	$(WITH_HELM) $(IN_CLUSTER) go test -count=1 -timeout=1h -skip=Upgrade $(TESTFLAGS) ./test/helm

test-upgrade: modules helm ## Upgrade both shapes from the revision FROM, under 50 workflows and a cron workflow
	$(WITH_HELM) $(IN_CLUSTER) go test -count=1 -timeout=1h -v ./test/helm -run=Upgrade -upgrade.from='$(FROM)' $(TESTFLAGS)

test-dist: ## Run a workflow with the programs that make dist and go install give in a fresh clone
	go test -count=1 $(TESTFLAGS) ./test/dist

test-postgres: ## Run the store and service suites on a PostgreSQL of their own
	go test -count=1 $(TESTFLAGS) ./test/postgres

test-clients: clients ## Call a server with Hera, grpcurl and curl, which it installs with micromamba
	PATH='$(CLIENTS)/bin':"$$PATH" no_proxy="127.0.0.1,$${no_proxy:-$$NO_PROXY}" LANDFALL_TEST_PYTHON='$(CLIENTS)/bin/python' go test -count=1 $(TESTFLAGS) ./test/clients

test-telemetry: promtool ## Check the traces, the metrics and the alert rules, with promtool
	PATH="$$PATH:$(TOOLS)" go test -count=1 $(TESTFLAGS) ./test/telemetry

test-browser: ## Drive the web UI in the chromium that is on PATH
	go test -count=1 $(TESTFLAGS) ./test/browser

bench-browser: ## Time how long the web UI takes to open a workflow of 10,000 nodes
	go test -run='^$$' -bench=. -benchtime=5x ./test/browser $(TESTFLAGS)

test-windows: ## Run the Windows executor under Wine, which it installs (as root) if need be
	test/testbed/wine-run cmd /c exit
	go test -count=1 $(TESTFLAGS) ./test/windows $(WINDOWS_TESTFLAGS)

windows: WINDOWS_TESTFLAGS = -timeout=1h -windows.whole -windows.commands=1000
windows: test-windows ## The same with all of landfall.exe, and 1,000 commands in a row

CHAOS = go test -count=1 -v -parallel=4 ./test/chaos -chaos.seed=$(SEED)

test-chaos: ## Run a short chaos test on both databases
	$(CHAOS) $(TESTFLAGS)

chaos: ## Run 500 workflows through 200 kills on each database, and 1,000 cron slots: make chaos SEED=7
	$(CHAOS) -timeout=2h -run=UnderChaos -chaos.workflows=500 -chaos.kills=200 -chaos.slots=1000 $(TESTFLAGS)

chaos-controls: ## Require that the chaos test fails without the lease, the pod comparison or the claim
	$(CHAOS) -run=FailsWithoutASafeguard -chaos.controls $(TESTFLAGS)

simulate: ## Run the engine's simulation 100,000 times
	go test -count=1 -timeout=2h ./services/orchestrator/internal/engine -run Simulation -simulation.runs 100000 $(TESTFLAGS)

fuzz: ## Run each fuzz test for FUZZTIME; make test runs only their seeds
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test -run='^$$' -fuzz="^$$name$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=50x $(TESTFLAGS) "./$${file%/*}" || exit; done

BENCH = go test -run='^$$' -benchtime=3x -timeout=3h ./test/bench

# The cluster comes last, because even an idle one takes processor time.
bench: bench-services bench-docker bench-cluster ## Take the figures of docs/reference/performance.md

bench-services: ## Those that need no cluster
	$(BENCH) -bench='Laptop|Services' $(TESTFLAGS)

bench-docker: ## Ten steps in a row against ten docker run, on Docker and Podman (as root)
	$(BENCH) -bench=Docker $(TESTFLAGS)

bench-cluster: modules ## Those against bare pods, and against Argo if ARGO is a directory with its programs
	$(IN_CLUSTER) $(BENCH) -bench=Cluster -argo='$(abspath $(ARGO))' $(TESTFLAGS)

# The test cluster has no route out, so modules are fetched first.
modules:
	@go list -deps -test work >/dev/null

docs: ## Generate the tables of docs/reference/configuration.md, and the JSON Schemas, from Go types
	go test ./cmd/landfall/internal/server/config -count=1 -run ConfigurationPage -rewrite
	go test ./cmd/landfall/internal/commands/schema -count=1 -run SchemasAreCurrent -rewrite

generate: buf ## Generate Go code from the protos
	PATH="$(TOOLS):$$PATH" $(TOOLS)/buf generate
	PATH="$(TOOLS):$$PATH" $(TOOLS)/buf generate --template buf.gen.openapi.yaml

release-api: buf ## Record the protos as released, so that make lint refuses a change that breaks them
	$(TOOLS)/buf build --exclude-source-info -o proto/released.binpb

check-generated: buf ## Fail if the generated code is not current
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && \
	PATH="$(TOOLS):$$PATH" $(TOOLS)/buf generate --output "$$fresh" && \
	PATH="$(TOOLS):$$PATH" $(TOOLS)/buf generate --output "$$fresh" --template buf.gen.openapi.yaml && \
	diff -ru -x '*.proto' -x '*.yaml' -x '*.binpb' -x openapi.go proto "$$fresh/proto" || \
	{ echo 'The generated code is not current: run "make generate".' >&2; exit 1; }

# golangci-lint caches findings with their paths, and under -trimpath two checkouts have the same
# keys: a shared cache would report the other's files, and miss their exclusions.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: buf golangci-lint check-generated ## Run the linters on both modules and the protos
	$(TOOLS)/buf lint
	$(TOOLS)/buf breaking --against proto/released.binpb
	go vet work
	$(TOOLS)/golangci-lint run --allow-serial-runners ./... ./test/...

images: ## Build the OCI images into dist/images, for PLATFORMS and on WINDOWS_BASES
	go run ./deploy/images build -platforms '$(PLATFORMS)' -version '$(VERSION)' $(if $(WINDOWS_BASES),-windows-bases '$(WINDOWS_BASES)')

push: images ## Push the images: make push REGISTRY=registry.example.com TAG=v1
	go run ./deploy/images push -registry '$(REGISTRY)' -tag '$(TAG)'

ifneq ($(filter push,$(MAKECMDGOALS)),)
$(if $(and $(REGISTRY),$(TAG)),,$(error usage: make push REGISTRY=registry.example.com TAG=v1))
endif

tools: buf golangci-lint helm ## Install the pinned tools into TOOLS

# $(call install,PACKAGE,VERSION) compiles a tool. $(call fetch,PACKAGE,VERSION) takes a large one
# ready-built from conda-forge if micromamba is at hand, which saves minutes.
stamp   = $(TOOLS)/.$(notdir $1)-$2
compile = rm -f '$(TOOLS)/$(notdir $1)' && GOBIN='$(TOOLS)' go install $1@v$2
conda   = micromamba create -qy -p '$(stamp).env' -c conda-forge $(notdir $1)=$2 && ln -sf '$(stamp).env/bin/$(notdir $1)' '$(TOOLS)/'
once    = @test -e '$(stamp)' || { echo 'installing $(notdir $1) $2' && $3 && touch '$(stamp)'; }
install = $(call once,$1,$2,$(compile))
fetch   = $(call once,$1,$2,$(if $(shell command -v micromamba),$(conda),$(compile)))

buf:
	$(call install,google.golang.org/protobuf/cmd/protoc-gen-go,1.36.12)
	$(call install,google.golang.org/grpc/cmd/protoc-gen-go-grpc,1.6.2)
	$(call install,github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway,2.34.0)
	$(call install,github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-openapiv2,2.34.0)
	$(call fetch,github.com/bufbuild/buf/cmd/buf,1.66.0)

golangci-lint:
	$(call fetch,github.com/golangci/golangci-lint/v2/cmd/golangci-lint,2.12.2)

helm:
	$(call once,helm,4.2.0,micromamba create -qy -p '$(HELM)' -c conda-forge kubernetes-helm=4.2.0)

# Unless there is one on PATH. It is unpacked from Debian 12's package, since installing that would start a server.
promtool:
	$(if $(shell command -v promtool),,$(call once,promtool,debian,mkdir -p '$(TOOLS)' && cd '$(TOOLS)' && apt-get download -qq prometheus && \
		dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool && rm prometheus_*.deb))

clients:
	$(call once,clients,$(subst $() ,-,$(CLIENT_PACKAGES)),micromamba create -qy -p '$(CLIENTS)' -c conda-forge $(CLIENT_PACKAGES))
