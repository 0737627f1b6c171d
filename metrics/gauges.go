package metrics

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect/labels"
	"github.com/eddyq/eddyq/internal/machine"
)

const defaultMaxSeries = 10_000

var (
	shownSeries   = gauge("eddyq_sink_series", "Series that a prometheus sink shows.", "sink")
	omittedSeries = gauge("eddyq_sink_omitted_series", "Series that it leaves out: beyond max_series, or with the labels of another.", "sink", "reason")
	unreadQueries = gauge("eddyq_sink_unreadable_queries", "Its queries whose rows cannot be read: failed views, and faults of the disk.", "sink")
)

// Relations is the part of a [machine.Machine] that the gauges of prometheus sinks are read from.
type Relations interface {
	Sinks() []machine.Sink
	Census(sink string, most int) machine.Census
}

// A gaugeCollector shows relations as they stand at each scrape. No name or value that a user gives can spoil one.
type gaugeCollector struct {
	from     Relations
	reserved []string // the labels that are added to each series later
}

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (gaugeCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c gaugeCollector) Collect(out chan<- prometheus.Metric) {
	to, taken, reserved := scrape(out), labels.Taken{}, append([]string{"le", "quantile"}, c.reserved...)
	for _, sink := range c.from.Sinks() {
		if sink.Prometheus == nil {
			continue
		}
		g := gaugeSet{to: to, taken: taken, reserved: reserved, prefix: sink.Prometheus.Prefix, most: cmp.Or(sink.Prometheus.MaxSeries, defaultMaxSeries)}
		for _, r := range c.from.Census(sink.Name, g.most).Relations {
			g.show(&r)
		}
		to.put(shownSeries, float64(g.shown), sink.Name)
		to.put(omittedSeries, float64(g.excess), sink.Name, "max_series")
		to.put(omittedSeries, float64(g.duplicates), sink.Name, "duplicate")
		to.put(unreadQueries, float64(g.unread), sink.Name)
	}
}

// A gaugeSet is one sink's part of a scrape.
type gaugeSet struct {
	to       scrape
	taken    labels.Taken // the names of metrics, across all sinks
	reserved []string     // the names that no label may have
	prefix   string
	most     int

	shown, excess, duplicates, unread int
}

// A columnGauge shows a column, or for none that the row is there.
type columnGauge struct {
	family
	column int
}

const noColumn = -1

func (g *gaugeSet) show(r *machine.Relation) {
	if r.Contents.Err != nil {
		g.unread++
	}
	scheme, gauges := g.layOut(&r.Rule, r.Contents.Columns)
	g.excess += r.Contents.Omitted * len(gauges)
	seen := map[string]bool{}
	for _, row := range r.Contents.Rows {
		values := scheme.Values(labels.FieldsOf(r.Rule.Name, r.Contents.Columns, row))
		key := strings.Join(values, "\xff") // which valid UTF-8 never has
		for _, each := range gauges {
			switch value, has := each.value(row); {
			case !has:
			case seen[key]:
				g.duplicates++
			case g.shown == g.most:
				g.excess++
			default:
				g.shown++
				g.to.put(each.family, value, values...)
			}
		}
		seen[key] = true
	}
}

func (g *gaugeSet) layOut(r *machine.Rule, columns []column.Field) (scheme *labels.Scheme, gauges []columnGauge) {
	scheme = labels.NewScheme(r, snakeCase, g.reserved...)
	for i, c := range columns {
		if c.Type.IsNumber() && !scheme.Shows(c.Name) {
			gauges = append(gauges, columnGauge{column: i})
		} else {
			scheme.AddColumn(c.Name)
		}
	}
	if len(gauges) == 0 {
		gauges = []columnGauge{{column: noColumn}}
	}
	for i, each := range gauges {
		name, help := g.prefix+r.Name, "1 for each row of the query "+r.Name+"."
		if each.column != noColumn {
			own := columns[each.column].Name
			name, help = name+"_"+own, "The column "+own+" of the query "+r.Name+"."
		}
		help = strings.ToValidUTF8(strings.TrimSpace(help+" "+r.Description), "\uFFFD")
		gauges[i].family = gauge(g.taken.Claim(metricName(name)), help, scheme.Names...)
	}
	return scheme, gauges
}

func (c columnGauge) value(row machine.Row) (value float64, has bool) {
	if c.column == noColumn {
		return 1, true
	}
	values := &row.Batch.Columns[c.column]
	if values.Type == column.Int {
		return float64(values.Int(row.At)), !values.IsNull(row.At)
	}
	return values.Double(row.At), !values.IsNull(row.At)
}

var (
	hump         = regexp.MustCompile(`([a-z])([A-Z])`)
	ownPrefix    = regexp.MustCompile(`^(eddyq|go|process|promhttp|scrape)_`)
	typedEndings = regexp.MustCompile(`_(total|count|sum|bucket|created)$`)
)

func snakeCase(name string) string {
	return labels.Valid(strings.ToLower(hump.ReplaceAllString(name, "${1}_$2")))
}

// metricName keeps a gauge out of the service's own names, whichever of those a scrape happens to have,
// and from passing for a counter or a part of a histogram.
func metricName(name string) string {
	if name = snakeCase(name); ownPrefix.MatchString(name) {
		name = "query_" + name
	}
	if typedEndings.MatchString(name) {
		name += "_value"
	}
	return name
}
