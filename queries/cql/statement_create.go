package cql

var creatable = []string{"INPUT", "OUTPUT", "TABLE", "MATERIALIZED", "MEMORY", "DISK", "INDEX", "VIEW"}

func (p *statementParser) create(start int) {
	s := &p.s
	p.form = "CREATE takes INPUT STREAM, OUTPUT STREAM, TABLE, MATERIALIZED WINDOW, INDEX or VIEW"
	if s.OrReplace = p.accept("OR"); s.OrReplace {
		p.form = "only a view can be replaced: write CREATE OR REPLACE VIEW"
		if p.word("REPLACE"); !p.atWord("VIEW") {
			p.want("VIEW", "VIEW")
		}
	}
	begin := func(action Action, form string, words ...string) {
		p.form = "write " + form
		for _, word := range words {
			p.word(word)
		}
		s.Action, s.Verb = action, p.since(start)
	}
	const windowForm = "CREATE MATERIALIZED WINDOW name AS stream [SIZE 100 TUPLES]"
	switch p.oneOf("what to create", creatable...) {
	case "INPUT":
		begin(CreateInput, "CREATE INPUT STREAM name (column type, …), and then TIME column if it has event time", "STREAM")
		p.source()
	case "OUTPUT":
		begin(CreateOutput, "CREATE OUTPUT STREAM name, or name (column type, …); SELECT … INTO name gives it rows", "STREAM")
		if s.Name = p.label("a name"); p.at("(") {
			p.list(p.column)
		}
	case "TABLE":
		begin(CreateTable, "CREATE TABLE name (column type, …, PRIMARY KEY (column, …))")
		p.source()
	case "MEMORY", "DISK":
		s.Storage = p.previous.Span
		begin(CreateWindow, windowForm, "MATERIALIZED", "WINDOW")
		p.materialized()
	case "MATERIALIZED":
		begin(CreateWindow, windowForm, "WINDOW")
		p.materialized()
	case "INDEX":
		begin(CreateIndex, "CREATE INDEX name ON window USING HASH (column, …); with no USING, it is a BTREE")
		p.index()
	case "VIEW":
		begin(CreateView, "CREATE VIEW name AS SELECT …")
		p.view()
	}
}

// source reads the declaration of an input stream or a table, from its name.
func (p *statementParser) source() {
	s := &p.s
	s.Name = p.label("a name")
	p.list(p.column)
	if p.accept("TIME") {
		s.Time = p.path()
	}
	if keyword := p.token; s.Action == CreateInput && p.acceptWord("LATENESS") {
		if !s.Time.Written() {
			p.fail(keyword.Span, "LATENESS needs TIME", "rows that are stamped on arrival are never late; write TIME column before it")
		}
		s.Lateness = p.lateness()
	}
	if !p.atEnd() && !p.atNextStatement() {
		p.want(`";"`, "TIME", "LATENESS")
	}
}

// lateness delimits a length of time: 2s, or 2 SECONDS.
func (p *statementParser) lateness() Span {
	start := p.token.Offset
	if p.token.kind != durationToken && p.token.kind != numberToken {
		p.form = "write LATENESS 2s"
		p.want("a length of time")
	}
	if p.next(); p.token.kind == wordToken && isUnit(p.token.In(p.text)) {
		p.next()
	}
	return p.since(start)
}

// column reads one entry in a list of columns, which may be a table's key.
func (p *statementParser) column() {
	s := &p.s
	if p.acceptKey() {
		p.list(func() { s.Key = append(s.Key, p.path()) })
		return
	}
	c := ColumnDefinition{Name: p.path()}
	c.Type = p.columnType()
	s.Columns = append(s.Columns, c)
	if p.acceptKey() {
		s.Key = append(s.Key, c.Name)
	}
	if p.at("NOT") || p.at("NULL") || p.atWord("DEFAULT", "UNIQUE", "CHECK", "REFERENCES") {
		p.fail(p.token.Span, "unexpected "+p.found()+" after the type", "a column takes no constraint and no default, and may always be NULL")
	}
}

// acceptKey passes PRIMARY KEY.
func (p *statementParser) acceptKey() bool {
	if !p.atWord("PRIMARY") || !isWord(p.text, p.peek(), "KEY") {
		return false
	}
	switch words := p.token.To(p.peek().Span); {
	case p.s.Action != CreateTable:
		p.fail(words, "a stream has no PRIMARY KEY", "for the latest row of each key, read it as [PARTITION BY key ROWS 1], or make it a table")
	case len(p.s.Key) > 0:
		p.fail(words, "the table has a PRIMARY KEY already", "for a key of several columns, write PRIMARY KEY (a, b)")
	}
	p.next()
	p.next()
	return true
}

// columnType delimits a type. It takes in more than ours, such as decimal(10, 2), so that the caller can name ours.
func (p *statementParser) columnType() Span {
	if p.token.kind != wordToken {
		p.want("a type")
	}
	start := p.next().Offset
	p.accept("PRECISION")
	if p.accept("(") {
		for p.token.kind == numberToken || p.token.kind == wordToken || p.at(",") || p.at("-") {
			p.next()
		}
		p.symbol(")")
	}
	if p.accept("[") {
		p.symbol("]")
	}
	return p.since(start)
}

func (p *statementParser) materialized() {
	s := &p.s
	s.Name = p.label("a name")
	p.word("AS")
	s.On = p.label("a stream")
	p.symbol("[")
	if p.at("]") {
		p.want("a window")
	}
	start := p.token.Offset
	for !p.at("]") && !p.atEnd() && !opensStatement(p.text, p.token) {
		p.next()
	}
	s.Window = p.since(start)
	p.symbol("]")
}

func (p *statementParser) index() {
	s := &p.s
	if p.at("ON") && p.peek().key != "ON" {
		p.want("a name for the index")
	}
	s.Name = p.label("a name for the index")
	p.word("ON")
	s.On = p.label("a window")
	if p.accept("USING") {
		method := p.word("HASH", "BTREE")
		s.Using = Name{Span: p.previous.Span, Text: method}
	}
	p.list(func() { s.Key = append(s.Key, p.path()) })
}

func (p *statementParser) view() {
	s := &p.s
	if start := p.token.Offset; p.atWord("IF") && p.peek().key == "NOT" {
		p.next()
		p.next()
		p.word("EXISTS")
		if s.IfNotExists = true; s.OrReplace {
			p.fail(p.since(start), "a view cannot have both OR REPLACE and IF NOT EXISTS",
				"the first replaces a view of that name, and the second keeps it; choose one")
		}
	}
	s.Name = p.label("a name")
	if !p.accept("AS") && !p.at("(") {
		p.want("AS", "AS")
	}
	if p.atEnd() {
		p.want("a query")
	}
	if p.delimitQuery(); s.Into.Written() {
		p.fail(s.Into, "a view has no INTO", "its results take the view's name; remove INTO")
	}
	if p.acceptWord("OPTIONS") {
		p.options()
	}
}

func (p *statementParser) options() {
	p.form = "write OPTIONS (LIVE = true; AUTO_RESTART = false; OUTPUT_TYPE = STREAM)"
	p.symbol("(")
	for more := true; more && !p.at(")"); more = p.accept(";") || p.accept(",") {
		option := Option{Name: p.label("an option")}
		if p.at(";") || p.at(",") || p.at(")") {
			option.Value = Name{Span: option.Name.Span, Text: "true"}
			p.s.Options = append(p.s.Options, option)
			continue
		}
		p.symbol("=")
		switch t := p.token; t.kind {
		case wordToken, numberToken, durationToken:
			option.Value = Name{Span: t.Span, Text: t.In(p.text)}
		case stringToken, quotedToken:
			option.Value = Name{Span: t.Span, Text: unquote(t.In(p.text))}
		default:
			p.want("a value")
		}
		p.next()
		p.s.Options = append(p.s.Options, option)
	}
	if !p.accept(")") {
		p.want(`";" or ")"`)
	}
}
