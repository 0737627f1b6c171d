package connectors

// A FileSource follows a file as it grows and is rotated.
type FileSource struct {
	Path string `json:"path"`
}

// A FileSink appends results to a file, as NDJSON.
type FileSink struct {
	Path string `json:"path"`
}
