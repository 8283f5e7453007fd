package funcs

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/types"
)

// form is an entry of the allow-list. The package's documentation gives the format.
type form struct {
	// file is the name of the entry's file, without its extension.
	file                              string
	head, template, table, resultType string
}

// renderer is a form written in Go. Its functions see one argument for each parameter, as a template does.
type renderer struct {
	// render usually ends in m.expand. Its result is cast like a template's.
	render func(m *Match, call *Call) (string, error)
	// resultType and table are optional.
	resultType func(m *Match, args []Arg) types.Type
	table      func(m *Match, call *Call) (string, error)
}

// renderers is filled by init functions.
var renderers = map[string]renderer{}

func (t *table) attachForms() {
	for _, path := range must(fs.Glob(data, "forms/*.txt")) {
		for _, entry := range parseForms(path) {
			t.attach(entry)
		}
	}
	// A function that is named after its result type, such as date(timestamp), is that cast.
	asCast := &form{template: "!cast"}
	for _, f := range t.all {
		if f.form != nil || len(f.Params) != 1 {
			continue
		}
		from, to := f.Params[0].Info(), f.Result.Info()
		if f.Name == to.Name && from.Supported && to.Supported {
			f.form = asCast
		}
	}
}

func parseForms(path string) []*form {
	var entries []*form
	var continued *string
	for line := range lines(path) {
		text := strings.TrimSpace(line)
		if line[0] != ' ' && line[0] != '\t' {
			head, template, _ := strings.Cut(text, ") =>")
			entries = append(entries, &form{file: strings.TrimSuffix(path[len("forms/"):], ".txt"), head: head})
			continued, text = &entries[len(entries)-1].template, template
		} else if rest, found := strings.CutPrefix(text, "table:"); found {
			continued, text = &entries[len(entries)-1].table, rest
		} else if rest, found := strings.CutPrefix(text, "type:"); found {
			continued, text = &entries[len(entries)-1].resultType, rest
		}
		*continued = strings.TrimSpace(*continued + " " + text)
	}
	return entries
}

func (t *table) attach(entry *form) {
	names, params, _ := strings.Cut(entry.head, "(")
	var choices [][]types.OID
	for param := range strings.FieldsFuncSeq(params, func(r rune) bool { return r == ',' }) {
		var oids []types.OID
		for name := range strings.FieldsSeq(param) {
			oids = append(oids, typeNamed(name))
		}
		choices = append(choices, oids)
	}
	for name := range strings.FieldsSeq(names) {
		found := false
		for _, f := range t.byName[name] {
			if !slices.EqualFunc(choices, f.Params, slices.Contains) {
				continue
			}
			if f.form != nil {
				panic(fmt.Sprintf("funcs: %s has two forms", f))
			}
			f.form, found = entry, true
		}
		if !found {
			panic(fmt.Sprintf("funcs: no signature of %s matches %s)", name, entry.head))
		}
	}
}

// renderer returns the form's Go renderer, which is zero if it has a template.
func (f *form) renderer() renderer {
	name, isGo := strings.CutPrefix(f.template, "!")
	if !isGo {
		return renderer{}
	}
	r, found := renderers[name]
	if !found {
		panic(fmt.Sprintf("funcs: no renderer is named %q", name))
	}
	return r
}

// statedType applies the form's "type:" line.
func (f *form) statedType(result types.OID, args []Arg) types.Type {
	if position, isParam := strings.CutPrefix(f.resultType, "$"); isParam {
		return withOID(args[must(strconv.Atoi(position))-1].Type, result)
	}
	var digits, scale int
	must(fmt.Sscanf(f.resultType, "numeric(%d,%d)", &digits, &scale))
	return withOID(types.NumericOf(digits, scale), result)
}

// withOID carries t's digits or char width over to oid, if both have the same elements.
func withOID(t types.Type, oid types.OID) types.Type {
	if scalarOf(t.OID) != scalarOf(oid) {
		return types.Of(oid)
	}
	if scalarOf(oid) != types.BPChar {
		t.Mod = -1
	}
	t.OID = oid
	return t
}

// scalarOf returns the element type of an array, and any other type as it is.
func scalarOf(oid types.OID) types.OID {
	if elem := oid.Elem(); elem != 0 {
		return elem
	}
	return oid
}
