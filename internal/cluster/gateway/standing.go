package gateway

import (
	"slices"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/views"
)

// gravity orders the states of queries and instances, and those of views. The whole has the last that any part has.
// An instance that fires on one partition runs on in the others until it expires, so fired comes after expired.
var gravity = []string{
	"running", "catching_up", expired, fired, failed,
	views.Completed.String(), views.Idle.String(), views.Paused.String(), views.Processing.String(),
	views.Created.String(), views.Restarted.String(), views.Failed.String(),
}

const expired, fired, failed = "expired", "fired", "failed"

func compareStates(a, b string) int { return slices.Index(gravity, a) - slices.Index(gravity, b) }

// partsThatCount leaves only the home partition's word on a query that the others do not answer.
func partsThatCount(parts []part[server.Description]) []part[server.Description] {
	if parts[0].partition == partition.Home && parts[0].said.IsHome() {
		return parts[:1]
	}
	return parts
}

// mergeDescriptions returns the first part's definition with the status of all, in the memory of that part.
// While a definition is being replaced the parts may differ in what they have.
func mergeDescriptions(parts []part[server.Description]) server.Description {
	whole := parts[0].said
	worst := slices.MaxFunc(parts, func(a, b part[server.Description]) int { return compareStates(a.said.State, b.said.State) })
	if whole.Status.QueryStatus != nil && worst.said.Status.QueryStatus != nil {
		whole.State, whole.Status.Reason = worst.said.State, onPartition(worst.partition, worst.said.Status.Reason)
	}
	if whole.Status.ViewStatus != nil && worst.said.Status.ViewStatus != nil {
		whole.Status.Since = worst.said.Status.Since
	}
	for _, p := range parts[1:] {
		to, from := &whole.Status, &p.said.Status
		if to.SourceStatus != nil && from.SourceStatus != nil {
			addSource(to.SourceStatus, from.SourceStatus, &whole)
		}
		if to.QueryStatus != nil && from.QueryStatus != nil {
			addQuery(to.QueryStatus, from.QueryStatus)
		}
		if to.ViewStatus != nil && from.ViewStatus != nil {
			addView(to.ViewStatus, from.ViewStatus, p.said.State == whole.State)
		}
	}
	return whole
}

// addSource adds bad rows whatever the source is, as each is counted on one partition only.
func addSource(to, from *server.SourceStatus, d *server.Description) {
	to.Rejected += from.Rejected
	if d.IsKeyed {
		to.Accepted, to.Late, to.Pending = to.Accepted+from.Accepted, to.Late+from.Late, to.Pending+from.Pending
	}
	if (d.IsKeyed || d.IsBroadcast) && isEarlier(from.Watermark, to.Watermark) {
		to.Watermark = from.Watermark
	}
}

func addQuery(to, from *server.QueryStatus) {
	to.Results += from.Results
	if isEarlier(from.Clock, to.Clock) {
		to.Clock, to.HeldBy = from.Clock, from.HeldBy
	}
	if to.Instances != nil && from.Instances != nil && hasRetired(from.Instances) {
		to.Instances = from.Instances // right if no other has any, and otherwise there is a headcount
	}
}

// addView dates the view's state from the latest partition that entered it.
func addView(to, from *server.ViewStatus, sameState bool) {
	to.Withheld += from.Withheld
	if sameState && isLater(&from.Since, &to.Since) {
		to.Since = from.Since
	}
	if isLater(from.LastTimestamp, to.LastTimestamp) {
		to.LastTimestamp = from.LastTimestamp
	}
	if isEarlier(from.RestartAt, to.RestartAt) {
		to.RestartAt = from.RestartAt
	}
}
