package connectors

import (
	"slices"
	"testing"
)

func TestMQTTFilters(t *testing.T) {
	topics := []string{"a", "a/", "a/a", "a/b", "a/b/c", "/a", "ab", "$SYS/a"}
	matched := map[string][]string{
		"a":            {"a"},
		"#":            {"a", "a/", "a/a", "a/b", "a/b/c", "/a", "ab"},
		"+":            {"a", "ab"},
		"a/#":          {"a", "a/", "a/a", "a/b", "a/b/c"},
		"a/+":          {"a/", "a/a", "a/b"},
		"+/a":          {"a/a", "/a"},
		"a/+/#":        {"a/", "a/a", "a/b", "a/b/c"},
		"$SYS/#":       {"$SYS/a"},
		"$share/g/a/b": {"a/b"},
	}
	for filter, want := range matched {
		source := MQTTSource{Topics: []string{filter}}
		if got := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return !source.Takes(topic) }); !slices.Equal(got, want) {
			t.Errorf("%s matches %q, want %q", filter, got, want)
		}
		for other, its := range matched {
			both := MQTTSource{Topics: []string{filter, other}}
			if err := both.CheckOverlap(); (err != nil) != slices.ContainsFunc(its, source.Takes) {
				t.Errorf("%s beside %s: %v", filter, other, err)
			}
		}
	}
}
