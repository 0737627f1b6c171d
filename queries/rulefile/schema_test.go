package rulefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

// An outline is the part of a schema that lists a mapping's keys.
type outline struct {
	Description          string
	Ref                  string `json:"$ref"`
	Required             []string
	Default              any
	AdditionalProperties any
	Properties           map[string]outline
	Definitions          map[string]outline
}

func readOutline(t *testing.T) (root outline) {
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		t.Fatal(err)
	}
	return root
}

// keysOf returns a section's keys, and whether each is required.
func keysOf[T any](s section[T]) map[string]bool {
	keys := map[string]bool{}
	for _, k := range s.keys {
		keys[k.name] = k.required
	}
	return keys
}

func TestTheSchemaHasTheLoadersKeys(t *testing.T) {
	root := readOutline(t)
	root.Definitions["file"] = root
	sections := map[string]map[string]bool{
		"file": keysOf(topLevel), "stream": keysOf(streamSection), "table": keysOf(tableSection), "column": keysOf(columnSection),
		"window": keysOf(windowSection), "index": keysOf(indexSection), "query": keysOf(querySection), "view": keysOf(viewSection),
		"alert": keysOf(alertSection), "throttle": keysOf(throttleSection), "limits": keysOf(limitsSection),
		"source": keysOf(feedSection), "sink": keysOf(sinkSection), "tls": keysOf(tlsSection),
		"file_source": keysOf(fileSourceSection), "file_sink": keysOf(fileSinkSection),
		"nats_source": keysOf(natsSourceSection), "nats_sink": keysOf(natsSinkSection),
		"kafka_source": keysOf(kafkaSourceSection), "kafka_sink": keysOf(kafkaSinkSection),
		"mqtt_source": keysOf(mqttSourceSection), "mqtt_sink": keysOf(mqttSinkSection),
		"webhook_sink": keysOf(webhookSection), "alertmanager_sink": keysOf(alertmanagerSection), "prometheus_sink": keysOf(prometheusSection),
	}
	for name, want := range sections {
		definition, got := root.Definitions[name], map[string]bool{}
		for key, value := range definition.Properties {
			got[key] = slices.Contains(definition.Required, key)
			if value.Description+root.Definitions[strings.TrimPrefix(value.Ref, "#/definitions/")].Description == "" {
				t.Errorf("%s.%s has no description", name, key)
			}
		}
		if !maps.Equal(got, want) || definition.AdditionalProperties != false {
			t.Errorf("%s must take only these keys, of which the true are required:\n%v\nbut has\n%v", name, want, got)
		}
	}
}

func TestTheSchemasDefaultLimitsAreTheLoaders(t *testing.T) {
	defaults := map[string]any{}
	for key, value := range readOutline(t).Definitions["limits"].Properties {
		if value.Default != nil {
			defaults[key] = value.Default
		}
	}
	text, _ := json.Marshal(map[string]any{"limits": defaults})
	if rules, problems := Parse("rules.yaml", text, "", Limits{RuleFileSize: 1 << 20}); len(problems) > 0 || rules.Limits != DefaultLimits() {
		t.Errorf("%s gave %+v, %v", text, rules.Limits, problems)
	}
}

// validator returns a function that holds each document of a YAML text against the schema.
func validator(t *testing.T) func(text string) error {
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err := errors.Join(err, compiler.AddResource("rules.schema.json", document)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("rules.schema.json")
	return func(text string) error {
		for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
			var value any
			if err := documents.Decode(&value); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			asJSON, errTo := json.Marshal(value) // which makes text of YAML's timestamps
			value, errFrom := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
			if err := errors.Join(errTo, errFrom, schema.Validate(value)); err != nil {
				return err
			}
		}
	}
}

func TestTheSchemaTakesTheExamplesTheDemoAndTheManual(t *testing.T) {
	var (
		yamlBlock = regexp.MustCompile("(?s)```yaml\r?\n(.*?)```")
		ruleKey   = regexp.MustCompile(`(?m)^(include|streams|tables|windows|queries|views|sinks|limits):`)
		testKey   = regexp.MustCompile(`(?m)^(rules|tests):`)
	)
	validate := validator(t)
	for _, pattern := range []string{"examples/*/rules.yaml", "internal/demo/rules.yaml", "deploy/rules.yaml", "README.md", "docs/*.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		checked := 0
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts := []string{string(content)}
			if filepath.Ext(path) == ".md" {
				texts = nil
				for _, block := range yamlBlock.FindAllStringSubmatch(string(content), -1) {
					if strings.HasPrefix(block[1], "sql:") { // one query's settings
						texts = append(texts, "queries:\n- name: q\n  "+strings.ReplaceAll(block[1], "\n", "\n  "))
					} else if ruleKey.MatchString(block[1]) && !testKey.MatchString(block[1]) {
						texts = append(texts, block[1])
					}
				}
			}
			for _, text := range texts {
				if checked++; validate(text) != nil {
					t.Errorf("%s: %v", path, validate(text))
				}
			}
		}
		if checked == 0 {
			t.Errorf("%s has no rule files", pattern)
		}
	}
}

func TestTheSchemaAndTheLoaderAgree(t *testing.T) {
	stream := func(settings string) string { return "streams: {s: {columns: {ts: timestamp}, " + settings + "}}" }
	column := func(declared string) string { return "streams: {s: {columns: {c: " + declared + "}}}" }
	query := func(settings string) string { return "queries: [{name: q, sql: SELECT 1, " + settings + "}]" }
	sink := func(settings string) string { return "sinks: {out: {" + settings + "}}" }
	good := []string{
		"sinks:", sink("prometheus: {}"), sink("alertmanager: {url: 'http://a'}, queue_size: 1MB, when_full: block"),
		sink("kafka: {brokers: 'a:1', topic: t, tls: {}}"), stream("source: {mqtt: {url: 'mqtt://a', topics: '#'}, start: latest}"),
		query("to: out, labels: {_a1: 1}"),
		"", "queries:", "x-anything: [1]", "include: '*.nothing'", "limits: {in_list: 1_000, memory: 1.5 GiB, time_ahead: 90}",
		stream("time: ts, lateness: 5 minutes, idle: 1h30m"), stream("partition_by: ts, broadcast: false"), stream("partition_by: [ts]"), stream("broadcast: true"),
		stream("retain_bytes: 0, nulls: [NA, -1], decimal: ','"),
		column("STRING(4)"), column(`"int[]"`), column("{type: timestamp, format: unix_ms, zone: '+02:00'}"),
		query("alert: {}"), query("alert: {by: [], for: ':wait'}"), query("from: 2026-03-04"), query("params: [{id: 7, expires: null}]"),
	}
	for name := range types {
		good = append(good, column(name))
	}
	bad := []string{
		sink(""), sink("prometheus: {}, file: {path: f}"), sink("webhook: {}"), sink("webhook: {url: 'ftp://a'}"),
		sink("webhook: {url: 'http://a', token: t}"), sink("kafka: {brokers: [], topic: t}"), stream("source: {start: latest}"),
		query("labels: {a-b: c}"), query("labels: {__a: c}"), query("to: {file: f}"),
		"[]", "stream: {}", "sinks: [s]", "streams: [s]", "streams: {s: {}}", "streams: {s: {columns: {}}}", "queries: {q: SELECT 1}",
		stream("lateness: 2s"), stream("time: ts, lateness: soon"), stream("retain: -1"), stream("on_error: ignore"), stream("key: ts"),
		stream("partition_by: ts, broadcast: true"), stream("partition_by: []"),
		stream("retain_bytes: 5 apples"), stream("header: maybe"), column("number"), column("{from: C}"), column("[int]"),
		"queries: [{name: q}]", query("throttle: {by: a}"), query("alert: true"), query("from: yesterday"), query("live: true"),
		query("params: [u1]"), "views: [{name: v, sql: SELECT 1, output: table}]", "limits: {in_list: 0}", "limits: {rows: 1}",
		"windows: {w: {stream: s, window: [ROWS 1]}}", "windows: {w: {stream: s, window: ROWS 1, indexes: [{columns: []}]}}",
	}
	validate := validator(t)
	for i, text := range slices.Concat(good, bad) {
		_, problems := Parse("rules.yaml", []byte(text), t.TempDir(), DefaultLimits())
		if err, isBad := validate(text), i >= len(good); (err != nil) != isBad || problems.HasErrors() != isBad {
			t.Errorf("%s\nthe schema says %v\nthe loader says %v", text, err, problems)
		}
	}
}
