package rulefile

import "github.com/eddyq/eddyq/queries/connectors"

var fileSourceSection = section[connectors.FileSource]{name: "a file source", example: "{path: FILE}", keys: []key[connectors.FileSource]{
	required(setting("path", (*decoder).laterFile, func(s *connectors.FileSource) *string { return &s.Path })),
}}

var fileSinkSection = section[connectors.FileSink]{name: "a file sink", example: "{path: FILE}", keys: []key[connectors.FileSink]{
	required(setting("path", (*decoder).laterFile, func(s *connectors.FileSink) *string { return &s.Path })),
}}
