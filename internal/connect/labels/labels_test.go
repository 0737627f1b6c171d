package labels_test

import (
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/labels"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

// If they differed, a census would resolve the alert that a result had fired.
func TestARowAndItsResultHaveTheSameValidLabels(t *testing.T) {
	const bad = "a\xff\xfeb"
	rule := &machine.Rule{IsTemplate: true, Columns: []column.Field{{Name: "k", Type: column.String}}, Labels: map[string]connectors.Pattern{"t": "{tags.t}"}}
	scheme, batch := labels.NewScheme(rule, labels.Valid), column.NewBatch(column.String)
	scheme.AddColumn("k")
	batch.AppendValues(column.StringValue(bad))
	held := labels.FieldsOf("q", rule.Columns, machine.Row{Batch: batch, Instance: &machine.Instance{ID: bad, Tags: []machine.Tag{{Name: "t", Value: bad}}}})
	given, err := (&connect.Result{Line: []byte(`{"id":"` + bad + `","tags":{"t":"` + bad + `"},"row":{"k":"` + bad + `"}}`)}).Fields()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []*connect.Fields{held, given} {
		if got := scheme.Values(f); !slices.Equal(got, slices.Repeat([]string{"a\uFFFD\uFFFDb"}, 3)) {
			t.Errorf("got %q", got)
		}
	}
}
