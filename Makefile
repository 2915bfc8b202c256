# Needs Go, Node and make. Everything else is installed on the way.

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
WASM_ENV := GOOS=js GOARCH=wasm
SOURCES := go.mod $(shell find wasm js scripts -type f ! -name '*_test.go' ! -name '*.test.js' ! -path 'js/generated/*' ! -path '*/testdata/*')
JS_TESTS := $(sort $(shell find js test simulation node-example web-demo -name node_modules -prune -o -name '*.test.js' -print))
installed = $(addsuffix node_modules/.package-lock.json,$(1))

.PHONY: build run test quick lint bench soak fuzz pgo demo redis-example

build: dist/index.cjs

dist/index.cjs: $(call installed,./) $(SOURCES)
	node scripts/build.js

# Without scripts, npm does not build the package again for each folder that links to it.
node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts

# Folder names reach the shell as variables, unexpanded, so that a $ or a quote in one is only a character.
override IN := $(value IN)
override OUT := $(value OUT)
export IN OUT

run: build $(call installed,node-example/)
	@node node-example/png-to-webp/cli.js $(ARGS) -- "$$IN" "$$OUT"

test: build $(call installed,node-example/ web-demo/ $(dir $(wildcard test/*/package-lock.json)))
	@for program in chromium firefox redis-server unzip; do scripts/need $$program >/dev/null || exit 1; done
	go test ./...
	node test/hosts/go-in-chromium.js
	node --test --test-concurrency=3 $(JS_TESTS)

quick: build
	go test -short ./...
	node --test --test-concurrency=3 test/scheduler/*.test.js

lint: build $(call installed,node-example/ web-demo/)
	@test -z "$$(gofmt -l wasm)" || { gofmt -d wasm; exit 1; }
	go vet ./...
	$(WASM_ENV) go vet ./...
	go run $(STATICCHECK) ./...
	go run -exec 'env $(WASM_ENV)' $(STATICCHECK) ./...
	"$$(scripts/need luacheck)" --quiet js
	npx biome ci --error-on-warnings
	for config in tsconfig.json $(wildcard */tsconfig.json); do npx tsc -p $$config || exit 1; done

bench: build $(call installed,bench/ node-example/)
	node bench/main.js $(ONLY)

soak: build
	node --expose-gc test/soak.js

# A count of inputs, as Go 1.26's fuzzer can report the end of a time limit as a failure.
fuzz:
	go test ./wasm/scheduler -run '^$$' -fuzz FuzzModel -fuzztime 2000000x -fuzzminimizetime 20x

pgo:
	go run -trimpath ./wasm/profile

demo: build $(call installed,web-demo/)
	node web-demo/serve.js

redis-example: build $(call installed,node-example/)
	node node-example/redis-jobs/main.js
