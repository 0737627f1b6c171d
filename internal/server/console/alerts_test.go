package console_test

import (
	"fmt"
	"strings"
	"testing"
)

const heatAlerts = `
streams:
  heat: {columns: {ts: timestamp, room: string, c: int}, time: ts}
queries:
  - name: hot
    sql: SELECT room, c FROM heat [PARTITION BY room ROWS 1] WHERE c > :level
    alert: {for: 5m}
`

func TestAlertsGoFromPendingToFiringAndAway(t *testing.T) {
	r := newRig(t, heatAlerts)
	r.Open("#/alerts")
	r.See(".empty", "Nothing is pending or firing")

	r.call("POST /v1/queries/hot/params", "id,level,team\n"+markup+",30,"+markup)
	r.call("POST /v1/streams/heat", "ts,room,c\n2020-03-04T09:00:00Z,"+markup+",9223372036854775807\n2020-03-04T09:01:00Z,cellar,5")
	const alert = " hot " + markup + " team " + markup + " room " + markup + " c 9223372036854775807 2020-03-04 09:00:00.000Z 5 min 2020-03-04 09:05:00.000Z"
	r.See("[aria-label=Pending] tr", "pending"+alert)
	r.See(".stats", "Firing 0…Pending 1")
	r.expectNoMarkup()
	r.expectToFitAPhone()

	r.call("POST /v1/streams/heat/advance", `{"to": "2020-03-04T09:06:00Z"}`)
	r.See("[aria-label=Firing] tr", "firing"+alert)
	r.Gone("h2", "Pending")

	r.call("POST /v1/streams/heat", "ts,room,c\n2020-03-04T09:07:00Z,"+markup+",20\n2020-03-04T09:08:00Z,cellar,5")
	r.See(".empty", "Nothing is pending or firing")
}

func TestManyAlertsAreCountedAndSearchedByTheService(t *testing.T) {
	r := newRig(t, heatAlerts)
	var instances strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&instances, `{"id":"u%d","level":30,"team":"t&%d"}`+"\n", i, i%1000)
	}
	r.call("POST /v1/queries/hot/params", instances.String())
	r.call("POST /v1/streams/heat", "ts,room,c\n2020-03-04T09:00:00Z,hall,40\n2020-03-04T09:06:00Z,cellar,5")
	r.Open("#/alerts")
	r.See(".card", "These are 50 of 3,000")

	r.Fill("[name=search]", "t&999")
	r.See(".stats", "Firing 3 of those that match")
	r.See("tr", "u2999 team t&999")
	r.Fill("[name=query]", "cold")
	r.See(".empty", "Nothing matches")
}
