# OPERATOR=NAME narrows every target to one operator. `make help` lists the targets.
ALL_OPERATORS := $(notdir $(wildcard operators/*))
OPERATORS := $(or $(OPERATOR),$(ALL_OPERATORS))
ifneq ($(filter-out $(ALL_OPERATORS),$(OPERATORS)),)
$(error there is no operator named $(OPERATOR); there are: $(ALL_OPERATORS))
endif

# An operator's suites are in e2e/, under its name without dashes.
suites = $(foreach name,$(1),./e2e/$(subst -,,$(name))/...)
UNIT_PACKAGES := ./common/... $(OPERATORS:%=./operators/%/...) ./e2e/sim/... ./e2e/cmd/... ./e2e/charts/...
PACKAGES := $(UNIT_PACKAGES) ./e2e/lab/... $(call suites,$(OPERATORS))
# This one compares with solo-kit, and is a module of its own so that solo-kit raises nobody's dependencies.
VERSUS := $(if $(filter solo-kube-clients,$(OPERATORS)),e2e/solokubeclients/versus)
# This one is a Cluster API provider, which needs more programs and has files for clusterctl.
PROVIDER := $(filter capz-machinepool,$(OPERATORS))
PROGRAMS := etcd kube-apiserver kube-controller-manager helm kubectl $(if $(PROVIDER),cluster-api clusterctl)

# The race detector needs a C compiler on Linux.
ifeq ($(origin RACE),undefined)
RACE := $(if $(filter 1 darwin,$(shell CGO_ENABLED= go env CGO_ENABLED GOOS)),-race)
endif
RACE_CGO := $(if $(RACE),CGO_ENABLED=)
# One set of flags for every build, so that they share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

ARCH ?= $(shell go env GOARCH)
TOOL := GOWORK=off go -C tools run
provide = $$($(TOOL) ./cmd/provide $(1))
app_version = $(shell sed -n 's/^appVersion: //p' charts/$(1)/Chart.yaml)

.PHONY: help demo up down build test test-faults test-cluster test-install bench lint generate tidy image clusterctl fetch

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1:\2/p' Makefile | awk -F: '{printf "%-14s%s\n", $$1, $$2}'

demo up: bin/demo
	@bin/demo $@ $(OPERATORS)
demo: ## Run each operator on its examples, against real API servers and the simulators
up: ## The same world, left running for kubectl
down: bin/demo ## Stop that world
	@bin/demo down

bin/demo: FORCE
	@echo "compiling the demo (minutes the first time, with downloads)" >&2
	@go build -o $@ ./e2e/cmd/demo
FORCE:

build: ## bin/NAME for each operator, and bin/cloudsim
	go build -o bin/ $(OPERATORS:%=./operators/%/cmd/...) ./e2e/cmd/cloudsim

test: ## Unit and lab tests
	@$(if $(RACE),,echo "no C compiler, so the tests run without the race detector" >&2;) echo "compiling the tests (minutes the first time, with downloads)" >&2
	@$(TOOL) ./cmd/provide $(PROGRAMS) >/dev/null
	$(RACE_CGO) go test $(RACE) $(UNIT_PACKAGES)
	for module in tools $(VERSUS); do GOWORK=off go -C $$module test ./... || exit; done
	$(RACE_CGO) go test $(RACE) -count=1 -p=1 -timeout=30m $(call suites,$(OPERATORS))

test-faults: ## The kill sweeps that are too slow for make test
	$(if $(PROVIDER),go test -count=1 -timeout=30m -v ./e2e/capzmachinepool/suite -ginkgo.label-filter=crash)

# CONTEXTS=a,b names two clusters whose pods reach each other, and LOAD_IMAGE a command that takes an image archive.
test-cluster: image clusterctl dist/cloudsim/image.tar $(if $(PROVIDER),dist/cluster-api/image.tar dist/next/image.tar) ## Images, charts and conformance on two clusters with real nodes
	$(if $(CONTEXTS),CONTEXTS='$(CONTEXTS)',tools/with-kind.sh) go test -tags=cluster -count=1 -p=1 -timeout=60m -v -run=TestCluster $(call suites,$(OPERATORS))

test-install: ## go install of the last commit, from outside the checkout
	tools/test-install.sh $(OPERATORS)

bench: ## The benchmarks
	go test -run='^$$' -bench=. -benchtime=1x -p=1 -timeout=60m $(call suites,$(OPERATORS))
	$(if $(VERSUS),GOWORK=off go -C $(VERSUS) test -run='^$$' -bench=. -benchtime=1x .)

lint: ## golangci-lint, go vet, helm lint, and a check that generated files are current
	go vet -tags=cluster $(PACKAGES)
	GOOS=darwin GOARCH=arm64 go vet -tags=cluster $(PACKAGES)
	lint=$(call provide,golangci-lint) && "$$lint" run $(PACKAGES) && export GOWORK=off && \
	for module in tools $(VERSUS); do (cd $$module && go vet ./... && "$$lint" run ./...) || exit; done
	"$(call provide,helm)" lint --quiet --strict $(OPERATORS:%=charts/%)
	tools/generate.sh --check $(OPERATORS)

generate: ## Deep copies, CRDs and RBAC, from the Go source
	tools/generate.sh $(OPERATORS)

tidy: ## Pin the operators to common's last commit, and tidy every module
	tools/tidy.sh

image: $(OPERATORS:%=dist/%/image.tar) ## dist/NAME/image.tar, without Docker; ARCH=arm64 cross-builds

# $(call pack,NAME,PACKAGE,VERSION)
define pack
GOOS=linux GOARCH=$(ARCH) go build -ldflags='-s -w -X github.com/microoperators/microoperators/common/operator.version=v$(3)' -o $(@D)/$(1) $(2)
$(TOOL) ./cmd/image --binary ../$(@D)/$(1) --arch $(ARCH) --tag localhost/microoperators/$(1):$(3) --out ../$@
endef
dist/cloudsim/image.tar: FORCE
	$(call pack,cloudsim,./e2e/cmd/cloudsim,0.0.0)
# For test-cluster: Cluster API's manager, with provide's flags so that Go's cache serves, and a newer build of the provider to upgrade to.
dist/cluster-api/image.tar: FORCE
	GOWORK=off GOOS=linux GOARCH=$(ARCH) go -C tools/pinned/cluster-api build -buildvcs=false -gcflags='all=-l -dwarf=false' -ldflags='-s -w' -o ../../../$(@D)/manager sigs.k8s.io/cluster-api/core
	$(TOOL) ./cmd/image --binary ../$(@D)/manager --arch $(ARCH) --tag localhost/microoperators/cluster-api:0.0.0 --out ../$@
dist/next/image.tar: FORCE
	$(call pack,$(PROVIDER),./operators/$(PROVIDER)/cmd/$(PROVIDER),$(next_version))
	$(call repository,$(@D),$(next_version)) >/dev/null
dist/%/image.tar: FORCE
	$(call pack,$*,./operators/$*/cmd/$*,$(call app_version,$*))

# $(call repository,FOLDER,VERSION)
repository = $(TOOL) ./cmd/repository --helm "$(call provide,helm)" --root .. --name $(PROVIDER) --version $(2) --out ../$(1)
next_version = $(basename $(call app_version,$(PROVIDER))).999
clusterctl: ## dist/clusterctl/: the Cluster API provider's local repository, and the lines for clusterctl's config
	$(if $(PROVIDER),@$(call repository,dist/clusterctl,$(call app_version,$(PROVIDER))))

fetch: ## Download what the tests need, for running them offline
	go list -deps -test -tags=cluster $(PACKAGES) >/dev/null
	for module in tools $(VERSUS); do GOWORK=off go -C $$module mod download || exit; done
	$(if $(PROVIDER),GOWORK=off go -C tools/pinned/cluster-api list -deps sigs.k8s.io/cluster-api/core >/dev/null)
	$(TOOL) ./cmd/provide $(PROGRAMS) >/dev/null
