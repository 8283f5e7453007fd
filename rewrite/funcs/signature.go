package funcs

import (
	"embed"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/lakegate/lakegate/internal/types"
)

// Kind says how a function is called.
type Kind uint8

// The kinds of function. An operator is a Scalar.
const (
	Scalar Kind = iota
	Aggregate
	OrderedSet // an aggregate called WITHIN GROUP; the ordered arguments follow the direct ones
	Window
	SetReturning
)

// Func is one signature.
type Func struct {
	// OID is that of pg_proc, or of pg_operator for an Operator.
	OID      types.OID
	Name     string
	Kind     Kind
	Operator bool
	Params   []types.OID
	// ParamNames has "" for a parameter with no name.
	ParamNames []string
	// Defaults are SQL constants for the last parameters.
	Defaults []string
	Result   types.OID
	// Outputs names the columns of a function with OUT parameters.
	Outputs []Output

	Variadic, Strict, Stable, Volatile bool

	form *form
}

// Output is an OUT parameter.
type Output struct {
	Name string
	Type types.OID
}

// String spells the signature as in Postgres's messages.
func (f *Func) String() string {
	if f.Operator {
		return operatorText(f.Name, f.Params)
	}
	return callText(f.Name, f.Params, nil)
}

// Supported lists the functions and operators that have a DuckDB form. The caller must not change them.
func Supported() []*Func {
	var supported []*Func
	for _, f := range builtins().all {
		if f.form != nil && !f.isSyntax() {
			supported = append(supported, f)
		}
	}
	return supported
}

// isSyntax reports a function that only stands for a construct of SQL.
func (f *Func) isSyntax() bool { return f.form != nil && f.form.file == "syntax" }

//go:embed signatures/*.tsv forms/*.txt
var data embed.FS

// table is the embedded data, parsed. Faults in that data panic.
type table struct {
	all []*Func
	// byName holds operators too: no function is named like one.
	byName map[string][]*Func
	casts  map[[2]types.OID]cast
}

var builtins = sync.OnceValue(func() *table {
	t := &table{byName: map[string][]*Func{}, casts: map[[2]types.OID]cast{}}
	for _, file := range []string{"functions", "operators", "extras"} {
		for fields := range records(file) {
			f := parseSignature(fields)
			t.all = append(t.all, f)
			t.byName[f.Name] = append(t.byName[f.Name], f)
		}
	}
	for fields := range records("casts") {
		t.casts[[2]types.OID{typeNamed(fields[0]), typeNamed(fields[1])}] = cast{
			context: CastContext(strings.Index("iae", fields[2])),
			binary:  fields[3] == "b",
		}
	}
	t.attachForms()
	return t
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lines yields the lines of an embedded file that are neither blank nor comments.
func lines(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.SplitSeq(string(must(data.ReadFile(path))), "\n") {
			if line != "" && !strings.HasPrefix(line+" ", "# ") && !yield(line) {
				return
			}
		}
	}
}

type record [8]string

func records(file string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for line := range lines("signatures/" + file + ".tsv") {
			var fields record
			for i := range fields {
				fields[i], line, _ = strings.Cut(line, "\t")
			}
			if !yield(fields) {
				return
			}
		}
	}
}

var kinds = map[string]Kind{"aggregate": Aggregate, "ordered": OrderedSet, "window": Window, "set": SetReturning}

func parseSignature(fields record) *Func {
	flags := fields[3]
	f := &Func{
		OID:      types.OID(must(strconv.Atoi(fields[0]))),
		Name:     fields[1],
		Kind:     kinds[fields[2]],
		Operator: fields[2] == "operator",
		Stable:   flags[0] == 's',
		Volatile: flags[0] == 'v',
		Strict:   strings.Contains(flags, "!"),
		Variadic: strings.Contains(flags, "*"),
		Result:   typeNamed(fields[4]),
	}
	for param := range strings.FieldsSeq(fields[5]) {
		name, oid := parseParam(param)
		f.ParamNames, f.Params = append(f.ParamNames, name), append(f.Params, oid)
	}
	for param := range strings.FieldsSeq(fields[6]) {
		name, oid := parseParam(param)
		f.Outputs = append(f.Outputs, Output{name, oid})
	}
	if fields[7] != "" {
		f.Defaults = strings.Split(fields[7], ", ")
	}
	return f
}

func parseParam(param string) (string, types.OID) {
	if name, typeName, named := strings.Cut(param, ":"); named {
		return name, typeNamed(typeName)
	}
	return "", typeNamed(param)
}

func typeNamed(name string) types.OID {
	if elem, isArray := strings.CutSuffix(name, "[]"); isArray {
		name = "_" + elem
	}
	info := types.ByName(name)
	if info == nil {
		panic(fmt.Sprintf("funcs: no type is named %q", name))
	}
	return info.OID
}
