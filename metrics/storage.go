package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/machine"
)

var (
	logWritable = gauge("eddyq_log_writable", "Whether the log can be written. While it cannot, rows and changes get 507.")
	logRecords  = counter("eddyq_log_records_total", "Records made durable.")
	logWritten  = counter("eddyq_log_written_bytes_total", "Bytes of those records.")
	logFailures = counter("eddyq_log_failures_total", "Records that could not be written.")
	logSyncs    = counter("eddyq_log_syncs_total", "Groups of records written and synced.")
	logSyncTime = counter("eddyq_log_sync_seconds_total", "Time spent writing and syncing them.")
	logSize     = gauge("eddyq_log_bytes", "Bytes of log that are kept.")
	logUnsaved  = gauge("eddyq_log_replay_bytes", "Bytes of log since the last checkpoint, which a restart would apply again.")
	historySize = gauge("eddyq_history_bytes", "Bytes of a stream's retained history.", "stream")

	checkpoints        = counter("eddyq_checkpoints_total", "Checkpoints written.")
	checkpointFailures = counter("eddyq_checkpoint_failures_total", "Checkpoints that could not be written.")
	checkpointSize     = gauge("eddyq_checkpoint_bytes", "Size of the last checkpoint.")
	checkpointPause    = gauge("eddyq_checkpoint_pause_seconds", "How long the last checkpoint held rows back.")
	checkpointTook     = gauge("eddyq_checkpoint_duration_seconds", "How long it took in all.")
	checkpointTime     = gauge("eddyq_checkpoint_timestamp_seconds", "When it was taken, in Unix time; 0 if there is none.")

	recovery = gauge("eddyq_recovery_seconds", "How long it took at the start to load the checkpoint and apply the log.")
)

// A storageCollector shows the log and the checkpoints.
type storageCollector func() machine.StorageStats

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (storageCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (stats storageCollector) Collect(out chan<- prometheus.Metric) {
	s, to := stats(), scrape(out)
	to.put(logWritable, oneUnless(!s.Writable))
	to.put(logRecords, float64(s.Records))
	to.put(logWritten, float64(s.Bytes))
	to.put(logFailures, float64(s.LogFailures))
	to.put(logSyncs, float64(s.Syncs))
	to.put(logSyncTime, s.SyncTime.Seconds())
	to.put(logSize, float64(s.LogSize))
	to.put(logUnsaved, float64(s.Unsaved))
	for stream, size := range s.History {
		to.put(historySize, float64(size), stream)
	}
	to.put(checkpoints, float64(s.Checkpoints))
	to.put(checkpointFailures, float64(s.CheckpointFailures))
	to.put(checkpointSize, float64(s.CheckpointSize))
	to.put(checkpointPause, s.CheckpointPause.Seconds())
	to.put(checkpointTook, s.CheckpointTook.Seconds())
	to.put(checkpointTime, float64(s.CheckpointTick)/1e9)
	to.put(recovery, s.Recovery.Seconds())
}
