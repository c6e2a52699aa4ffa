# "make help" lists the targets; docs/testing.md explains them.

export CGO_ENABLED := 0

CACHE    := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rackwake
DATA_DIR ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/rackwake
PREFIX   ?= /usr/local
IMAGE    := bin/discovery-x86_64.iso
TAGS     := vm,bench
STRICT   := RACKWAKE_REQUIRE_TOOLS=1
RACE     := CGO_ENABLED=1 GORACE=halt_on_error=1 go test -race -p 1 -timeout 120m

# Guests need the processors to themselves, and apt runs one at a time.
.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: build image run demo test test-go test-race test-bench test-vm test-dist test-arm64 soak race guests lint generate bench dist install tools clean help

build: ## Build bin/rackwake and bin/rackwake-agent
	go build -o bin/ ./cmd/rackwake ./cmd/rackwake-agent

image: build ## Build the discovery image
	@scripts/tools.sh image
	bin/rackwake image build -o $(IMAGE) --agent bin/rackwake-agent

run: image ## Start a hub for real machines (DATA_DIR, ARGS)
	bin/rackwake up --data-dir "$(DATA_DIR)" --default-infraenv $(ARGS)

demo: needs-demo image ## Discover and install a virtual machine
	RACKWAKE_DISCOVERY_IMAGE="$(CURDIR)/$(IMAGE)" go run ./test/demo $(ARGS)

test: test-go test-race test-bench test-vm test-dist ## Run every test but the long runs

# Each suite under test/ runs servers with deadlines of their own, which a second suite would starve.
# None is cached, since Go does not see the files that its child processes read.
test-go: needs-test ## Run the tests that install no guest
	$(STRICT) go test -timeout 20m ./api/... ./cmd/... ./internal/...
	$(STRICT) go test -count 1 -p 1 -timeout 30m ./test/...

# The short form of "race". The named tests run whole hubs, through the brakes, the keys and two replicas.
test-race: needs-test ## Run a quick choice of tests under the race detector
	$(STRICT) $(RACE) ./internal/agent/... ./internal/serve/... ./internal/blob ./internal/timeline
	$(STRICT) $(RACE) -count 1 -run 'OnlySoManyInstalls|PauseHolds|ReplicasShare|LeaderHears|RotationCuts' ./test/hub ./test/operations

test-bench: needs-bench build ## Run each benchmark at a size that only shows that it works
	$(STRICT) go test -tags bench -short -run '^$$' -bench . -benchtime 1x -p 1 -timeout 20m ./test/bench/... ./internal/agent/install

test-vm: needs-test image guests ## Run the tests that boot and install guests
	$(STRICT) RACKWAKE_DISCOVERY_IMAGE="$(CURDIR)/$(IMAGE)" go test -tags vm -p 1 -timeout 60m ./test/boot/... ./test/vm/... ./internal/lab/guest

# These two build into bin/dist, which leaves a finished dist/ alone.
test-dist: needs-test needs-dist build ## Install the packages, and boot a guest from each
	PLATFORMS="$(or $(PLATFORMS),linux/amd64)" scripts/dist.sh bin
	$(STRICT) RACKWAKE_DIST="$(CURDIR)/bin/dist" go test -tags vm -count 1 -timeout 60m -skip ARM64 ./test/packages

test-arm64: needs-test needs-arm64 needs-dist build ## Boot an arm64 guest from the arm64 hub
	PLATFORMS=linux/arm64 scripts/dist.sh bin
	$(STRICT) RACKWAKE_SOAK=1 RACKWAKE_DIST="$(CURDIR)/bin/dist" go test -tags vm -count 1 -timeout 30m -run ARM64 ./test/packages

soak: needs-test ## Run the suites in their long form
	$(STRICT) RACKWAKE_SOAK=1 go test -count 1 -timeout 120m -p 1 ./internal/overcloud ./test/operations
	$(STRICT) RACKWAKE_SOAK=1 go test -count 1 -timeout 120m -parallel 1 -run 'SurviveADead|SlowClients' ./test/hub
	$(STRICT) RACKWAKE_SOAK=1 go test -count 1 -timeout 30m -parallel 4 -run Whichever ./test/hub
	RACKWAKE_SOAK=1 $(MAKE) test-dist
	$(MAKE) test-arm64

# The detector needs cgo, so this compiles everything anew.
race: needs-test ## Run the tests under the race detector
	$(STRICT) $(RACE) ./internal/... ./test/...

guests: needs-test ## Build the cached disk images that tests install
	go run ./internal/lab/guest/prebuild plain node live

# The linter caches findings with their absolute paths, and misreads those of another checkout.
lint: export GOLANGCI_LINT_CACHE = $(CACHE)/lint$(CURDIR)
lint: needs-lint ## Check the code, the generated files and go.mod
	PATH="$(CACHE)/tools/bin:$$PATH" golangci-lint run ./...
	go vet -tags $(TAGS) ./...
	scripts/check-generated.sh
	go mod tidy -diff

generate: needs-lint ## Regenerate the CRDs, deep-copy code, roles and manifests
	scripts/generate.sh

bench: needs-bench build ## Print each figure beside its baseline
	$(STRICT) go test -tags bench -count 1 -p 1 -timeout 90m -v -bench . -benchtime 1x ./test/bench/...
	$(STRICT) go test -tags bench -run '^$$' -bench . -benchtime 3x ./internal/agent/install

# It builds only what is absent, so "make image && sudo make install" needs no Go as root.
install: ## Install the programs and the image (PREFIX, DESTDIR)
	@test -f bin/rackwake -a -f bin/rackwake-agent -a -f $(IMAGE) || $(MAKE) image
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" bin/rackwake bin/rackwake-agent
	ln -sf rackwake "$(DESTDIR)$(PREFIX)/bin/kubectl-rackwake"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/rackwake" $(IMAGE)

dist: needs-dist build ## Build every package into dist/ (PLATFORMS, REGISTRY)
	PLATFORMS="$(PLATFORMS)" REGISTRY="$(REGISTRY)" scripts/dist.sh

tools: ## Install what test, lint, bench and dist need
	@scripts/tools.sh test lint bench dist

needs-%:
	@scripts/tools.sh $*

clean: ## Remove what was built in the checkout
	rm -rf bin dist

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile
