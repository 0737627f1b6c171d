package cql

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A Statement is one command of a script. Its spans count bytes from the start of the script.
//
// The queries and windows in a statement are only delimited, not parsed: what they mean, and even how they
// parse, depends on names that a later statement may define.
type Statement struct {
	Span          // less the semicolon
	Verb   Span   // its opening words, such as DROP VIEW
	Action Action // Unknown if an error came before it could be told
	Name   Name   // what it defines or acts on; not written if an error came first
	Err    *Error
	Whole  bool // all of it was read. Err, if there is one, then spoils no other field

	IfExists, IfNotExists, OrReplace, Force bool

	Columns  []ColumnDefinition // of a stream or a table
	Key      []Name             // of a table or an index
	Time     Name
	Lateness Span

	On      Name // a window's stream, or an index's window
	Storage Span // MEMORY or DISK
	Window  Span // what stands between the brackets
	Using   Name // HASH or BTREE

	Query   Span // with Into, if that lies in its midst
	Into    Span // the keyword and the name
	Options []Option
}

// An Action is what a statement does.
type Action uint8

// The actions.
const (
	Unknown Action = iota
	CreateInput
	CreateOutput
	CreateTable
	CreateWindow
	CreateIndex
	CreateView
	SelectInto // its Name is not written if it has no INTO
	PauseView
	ResumeView
	RebuildView
	Truncate
	DropQuery
	DropView
	DropWindow
	DropIndex
	DropTable
	DropStream
)

// A ColumnDefinition is a column's name, with any dots in it, and its type.
type ColumnDefinition struct {
	Name Name
	Type Span
}

// An Option is one setting of a view.
type Option struct{ Name, Value Name }

// Statements yields the statements of a script. After a mistake it goes on with the next statement.
func Statements(text string) iter.Seq[*Statement] {
	return func(yield func(*Statement) bool) {
		for t := scan(text, 0); t.kind != endToken; {
			if t.key == ";" {
				t = scan(text, t.End)
				continue
			}
			p := statementParser{parser: parser{text: text, token: token{Span: Span{t.Offset, t.Offset}}}}
			s := p.statement()
			if !yield(s) {
				return
			}
			t = scan(text, s.End)
		}
	}
}

// SQL returns the text of a statement's query. An INTO is blanked out character for character, so that
// the rest stays in its place.
func (s *Statement) SQL(script string) string {
	if !s.Into.Written() || s.Into.Offset >= s.Query.End {
		return s.Query.In(script)
	}
	blank := strings.Map(func(rune) rune { return ' ' }, s.Into.In(script))
	return script[s.Query.Offset:s.Into.Offset] + blank + script[s.Into.End:s.Query.End]
}

// A statementParser reads one statement. The words of statements are not keywords, so they are all free as names.
type statementParser struct {
	parser
	s    Statement
	form string // how the statement at hand is written, as the hint for a mistake in it
}

var verbs = []string{"CREATE", "SELECT", "ALTER", "TRUNCATE", "DROP"}

func (p *statementParser) statement() *Statement {
	s, start := &p.s, p.token.Offset
	p.form = "a statement starts with " + either(verbs)
	p.next()
	switch {
	case p.at("SELECT"), p.at("WITH"), p.at("("), p.atStreamOperator():
		p.selectInto()
	default:
		switch p.oneOf("a statement", verbs...) {
		case "CREATE":
			p.create(start)
		case "ALTER":
			p.alter(start)
		case "TRUNCATE":
			s.Action, s.Verb, p.form = Truncate, p.previous.Span, "write TRUNCATE stream"
			s.Name = p.label("a stream")
		case "DROP":
			p.drop(start)
		}
	}
	s.Whole = p.err == nil && (p.atEnd() || p.atNextStatement())
	s.Span = p.since(start)
	switch {
	case !s.Whole:
		p.want(`";"`)
		s.End = p.resume(start)
	case !p.atEnd():
		p.fail(Span{s.End, s.End}, `expected ";" before `+p.found(), "end each statement with a semicolon")
	}
	if s.Err = p.err; s.Err != nil && !utf8.ValidString(s.Err.In(p.text)) {
		s.Err.Message, s.Err.Hint = encodingError(s.Err.In(p.text)).Message, "save the file as UTF-8"
	}
	return s
}

func (p *statementParser) atEnd() bool { return p.at(";") || p.token.kind == endToken }

func (p *statementParser) atNextStatement() bool {
	return p.at("SELECT") || p.at("WITH") || p.atWord("TRUNCATE") || opensStatement(p.text, p.token)
}

// opensStatement reports whether t and the word after it could hardly be anything but the start of a statement.
func opensStatement(text string, t token) bool {
	if !isWord(text, t, "CREATE", "DROP", "ALTER") {
		return false
	}
	after := scan(text, t.End)
	return isWord(text, after, creatable...) || isWord(text, after, droppable...) ||
		after.key == "OR" && isWord(text, scan(text, after.End), "REPLACE")
}

// resume returns where a statement with a mistake ends: at its semicolon, or where another clearly starts.
func (p *statementParser) resume(start int) int {
	inOptions := false // where semicolons separate settings
	for t := scan(p.text, start); ; {
		next := scan(p.text, t.End)
		switch {
		case t.kind == endToken, isUnclosed(p.text, t):
			return len(p.text)
		case t.key == ";" && (!inOptions || next.key == "SELECT"):
			return t.Offset
		case t.Offset > start && opensStatement(p.text, t):
			return t.Offset
		case t.key == ")":
			inOptions = false
		case next.key == "(" && t.kind == wordToken && p.s.Action == CreateView:
			inOptions = inOptions || Suggest(t.In(p.text), []string{"OPTIONS"}) != ""
		}
		t = next
	}
}

// isUnclosed reports whether t opens a string, a name or a comment that takes in the rest of the text.
func isUnclosed(text string, t token) bool {
	return t.kind == badToken && strings.IndexByte(`'"/`, text[t.Offset]) >= 0
}

func (p *statementParser) alter(start int) {
	p.form = "write ALTER VIEW name PAUSE, RESUME or REBUILD [FORCE]"
	p.word("VIEW")
	p.s.Verb, p.s.Name = p.since(start), p.label("a view")
	switch p.word("PAUSE", "RESUME", "REBUILD") {
	case "PAUSE":
		p.s.Action = PauseView
	case "RESUME":
		p.s.Action = ResumeView
	case "REBUILD":
		p.s.Action, p.s.Force = RebuildView, p.acceptWord("FORCE")
	}
}

var (
	droppable = []string{"QUERY", "VIEW", "WINDOW", "INDEX", "TABLE", "STREAM"}
	drops     = map[string]Action{
		"QUERY": DropQuery, "VIEW": DropView, "WINDOW": DropWindow, "INDEX": DropIndex, "TABLE": DropTable, "STREAM": DropStream,
	}
)

func (p *statementParser) drop(start int) {
	p.form = "write DROP, the kind of thing, and its name, as in DROP VIEW IF EXISTS bars"
	p.s.Action = drops[p.word(droppable...)]
	p.s.Verb = p.since(start)
	if p.s.IfExists = p.atWord("IF") && p.peek().key == "EXISTS"; p.s.IfExists {
		p.next()
		p.next()
	}
	p.s.Name = p.label("a name")
}
