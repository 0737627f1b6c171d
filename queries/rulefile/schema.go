package rulefile

import _ "embed"

// Schema is the JSON Schema of a YAML rule file, for editors. The loader does not use it, and has the last word:
// a schema cannot check SQL, or that a name is declared. It is of draft 7, which the most editors read.
//
//go:embed rules.schema.json
var Schema string
