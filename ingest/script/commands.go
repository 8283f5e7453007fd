package script

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/ingest/spec"
)

// Commands is what a file's commands amount to.
type Commands struct {
	Names
	// Attach is nil if the file names no lake.
	Attach *Attach
	// Statements are those that the gateway is to run.
	Statements []Tokens
	// Declared has the columns of the handler's table, which exists only as the form of a batch.
	Declared []Tokens
}

// Attach names a lake, in the terms of the gateway's flags.
type Attach struct {
	Catalog, DataPath string
	Line              int
}

// Names tells what a table's name means.
type Names struct{ lake, schema string }

// Table returns the schema and the name under which the gateway serves a table. ok is false for one of another database.
func (n Names) Table(parts []string) (schema, name string, ok bool) {
	schema, name = cmp.Or(n.schema, "main"), parts[len(parts)-1]
	if len(parts) > 1 && strings.EqualFold(parts[0], n.lake) {
		schema, parts = "main", parts[1:]
	}
	if len(parts) == 2 {
		schema = parts[0]
	}
	if strings.EqualFold(schema, "main") {
		schema = "public"
	}
	return schema, name, len(parts) <= 2
}

// Served spells a statement without the lake's name before those of its schemas and tables.
func (n Names) Served(statement Tokens) string {
	var served Tokens
	for rest := statement; len(rest) > 0; {
		next := rest.Next()
		if !next.IsString() && rest.At(0).Is(".") && strings.EqualFold(next.Value(), n.lake) {
			rest.Next()
			next.Text = rest.Next().Text
		}
		if next.Is("main") && rest.At(0).Is(".") {
			next.Text = "public"
		}
		served = append(served, next)
	}
	return served.String()
}

// SearchPath is a statement after which Postgres's names mean the same.
func (n Names) SearchPath() string {
	schema, _, _ := n.Table([]string{""})
	return `SET search_path = "` + strings.ReplaceAll(schema, `"`, `""`) + `"`
}

var builtIn = []string{"ducklake", "postgres", "postgres_scanner", "sqlite", "sqlite_scanner", "httpfs", "json", "parquet", "icu"}

// ReadCommands interprets INSTALL, LOAD, ATTACH and USE.
func ReadCommands(file *spec.File) (*Commands, error) {
	c := &Commands{}
	for _, command := range file.Commands {
		statements, err := Split(command.SQL)
		if err != nil {
			return nil, err
		}
		for _, statement := range statements {
			if err := c.read(statement, file.Handler.Table.Value); err != nil {
				return nil, err
			}
		}
	}
	if table := file.Handler.Table; table.Value != "" && c.Declared == nil {
		return nil, spec.Mistakef(table.Line, "no command creates the table %s, whose columns declare the messages' fields", table.Value)
	}
	return c, nil
}

func (c *Commands) read(statement Tokens, declared string) error {
	rest, line := statement, statement[0].Line
	switch verb := rest.Next(); {
	case verb.Is("INSTALL", "LOAD"):
		if name := rest.Next().Value(); !slices.Contains(builtIn, strings.ToLower(name)) {
			return spec.Mistakef(line, "the extension %s is not supported; there are %s", name, strings.Join(builtIn, ", "))
		}
	case verb.Is("ATTACH"):
		return c.attach(rest, line)
	case verb.Is("USE"):
		parts := rest.TakeName()
		if strings.EqualFold(parts[0], c.lake) {
			parts = parts[1:]
		}
		c.schema = strings.Join(parts, ".")
	case verb.Is("SET", "RESET", "PRAGMA", "DETACH", "BEGIN", "COMMIT"):
		return spec.Mistakef(line, "%s is not supported in commands; each runs alone, and lakegate's flags configure the engine", strings.ToUpper(verb.Text))
	case verb.Is("CREATE") && slices.ContainsFunc(rest[:min(3, len(rest))], func(t Token) bool { return t.Is("SECRET") }):
		return spec.Mistakef(line, "CREATE SECRET is not supported; give a bucket's keys in the AWS_* variables, and a catalog's password in its URL")
	default:
		if table, ok := ReadTable(statement); ok && declared != "" && strings.EqualFold(strings.Join(table.Name, "."), declared) {
			c.Declared = table.Items
		} else {
			c.Statements = append(c.Statements, statement)
		}
	}
	return nil
}

// Table is a CREATE TABLE with a list of columns and constraints.
type Table struct {
	Name        []string
	IfNotExists bool
	Items       []Tokens
	// Options is what follows the list.
	Options Tokens
}

// ReadTable returns false for any other statement.
func ReadTable(statement Tokens) (table Table, ok bool) {
	if !statement.Take("CREATE", "TABLE") {
		return table, false
	}
	table.IfNotExists = statement.Take("IF", "NOT", "EXISTS")
	table.Name = statement.TakeName()
	table.Items = statement.TakeGroup().Items()
	table.Options = statement
	return table, len(table.Items) > 0 && !statement.At(0).Is("AS")
}

var constraintWords = []string{"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN", "LIKE", "NOT", "NULL", "DEFAULT", "REFERENCES", "GENERATED", "COLLATE"}

// Column splits an item of a Table. For a constraint the type is empty.
func Column(item Tokens) (name string, columnType, rest Tokens) {
	if item[0].Is(constraintWords...) {
		return "", nil, item
	}
	end := 1
	for end < len(item) && (item[end].Depth > item[0].Depth || !item[end].Is(constraintWords...)) {
		end++
	}
	return item[0].Value(), item[1:end], item[end:]
}

func (c *Commands) attach(rest Tokens, line int) error {
	rest.Take("DATABASE")
	rest.Take("IF", "NOT", "EXISTS")
	address, isLake := strings.CutPrefix(rest.Next().Value(), "ducklake:")
	if rest.Take("AS") {
		c.lake = rest.Next().Value()
	}
	attach, schema := &Attach{Catalog: strings.TrimPrefix(address, "duckdb:"), Line: line}, ""
	for _, option := range rest.TakeGroup().Items() {
		switch value := option.At(1).Value(); {
		case option[0].Is("DATA_PATH"):
			attach.DataPath = value
		case option[0].Is("METADATA_SCHEMA"):
			schema = value
		case option[0].Is("TYPE") && strings.EqualFold(value, "ducklake"):
			isLake = true
		default:
			return spec.Mistakef(line, "the option %s of ATTACH is not supported; there are DATA_PATH and METADATA_SCHEMA", option[0].Text)
		}
	}
	if !isLake || c.Attach != nil || c.lake == "" || address == "" || len(rest) > 0 {
		return spec.Mistakef(line, "a pipeline can attach one database, which is its lake: ATTACH 'ducklake:CATALOG' AS name")
	}
	if server, isPostgres := postgresURL(address); isPostgres && server != nil {
		if query := server.Query(); schema != "" {
			query.Set("metadata_schema", schema)
			server.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		}
		attach.Catalog = server.String()
	} else if isPostgres || schema != "" {
		return spec.Mistakef(line, "the catalog's address is not understood, or METADATA_SCHEMA is given for one that is not Postgres")
	}
	c.Attach = attach
	return nil
}

var keyword = regexp.MustCompile(`(\w+)\s*=\s*(?:'([^']*)'|(\S*))`)

// postgresURL reads a catalog's address in either of libpq's forms. The URL is nil if it is not valid.
func postgresURL(address string) (_ *url.URL, isPostgres bool) {
	settings, isPostgres := strings.CutPrefix(address, "postgres:")
	if !isPostgres && !strings.HasPrefix(address, "postgresql://") {
		return nil, false
	}
	if strings.HasPrefix(settings, "//") {
		settings = address
	}
	if strings.HasPrefix(settings, "postgres://") || strings.HasPrefix(settings, "postgresql://") {
		parsed, _ := url.Parse(settings)
		return parsed, true
	}
	values := url.Values{}
	for _, match := range keyword.FindAllStringSubmatch(settings, -1) {
		values.Set(match[1], match[2]+match[3])
	}
	server := &url.URL{Scheme: "postgres", Path: "/" + values.Get("dbname")}
	if host := values.Get("host"); host != "" && !strings.HasPrefix(host, "/") {
		server.Host = net.JoinHostPort(host, cmp.Or(values.Get("port"), "5432"))
		values.Del("host")
		values.Del("port")
	}
	values.Del("dbname")
	server.RawQuery = strings.ReplaceAll(values.Encode(), "+", "%20")
	return server, true
}
