package demo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// subscribe gives each template its instances, as customers would have set them.
func (k *Market) subscribe() error {
	return errors.Join(
		k.add("price_alert", 1000, []string{"sym", "level"}, func() []any {
			s := k.anyStock()
			return []any{s.sym, s.value * (1 + swing*k.between(2, 5))}
		}),
		k.add("range_alert", 500, []string{"sym", "low", "high"}, func() []any {
			s := k.anyStock()
			high := s.value * (1 - swing*k.between(2, 4))
			return []any{s.sym, high * (1 - swing/2), high}
		}),
		k.add("breakout_screen", 3000, []string{"min_price", "min_size", "momentum", "volatility", "activity"}, func() []any {
			return []any{k.between(1, 20), 100 * (1 + k.random.IntN(2)), k.between(50, 90), k.between(50, 90), k.between(50, 90)}
		}),
		k.add("trade_through", 200, []string{"sym", "min_size"}, func() []any {
			return []any{k.anyStock().sym, 1000 * (2 + k.random.IntN(8))}
		}),
	)
}

// add adds n instances to a template, with the ids u1, u2 and so on.
func (k *Market) add(template string, n int, names []string, draw func() []any) error {
	rows := column.NewBatch(slices.Repeat([]column.Type{column.String}, 1+len(names))...)
	for i := range n {
		row := []column.Value{column.StringValue(fmt.Sprint("u", i+1))}
		for _, value := range draw() {
			if x, ok := value.(float64); ok {
				value = fmt.Sprintf("%.2f", x)
			}
			row = append(row, column.StringValue(fmt.Sprint(value)))
		}
		rows.AppendValues(row...)
	}
	return k.machine.AddInstances(template, append([]string{"id"}, names...), rows)
}
