package rulefile

// unsupported holds, by section, the words of the format that eddyq cannot honour. They are suggested for
// misspellings like any other, and refused rather than ignored. To support one, move it to its section's keys.
var unsupported = map[string][]string{
	"a stream": {"partition_by", "broadcast"},
	"a table":  {"partition_by", "broadcast"},
}

func notSupported(what string) string { return what + " is not supported yet" }
