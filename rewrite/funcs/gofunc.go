package funcs

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/internal/vector"
)

// Impl is a Go function that templates can call. The engine's threads run it concurrently.
type Impl struct {
	// Row computes one row. It must not keep args.
	Row func(site *Site, args []types.Value) (types.Value, error)
	// SeesNulls has Row called also when an argument is NULL. Otherwise the result is then NULL.
	SeesNulls bool
	// Total says that the function never fails, so the engine may move, share and cache its calls.
	Total bool
	// Volatile keeps the engine from folding calls, and the result from being stored, even where the Postgres function is not volatile.
	Volatile bool
	// Chunk takes Row's place where speed matters. It sees NULLs.
	Chunk func(site *Site, args *vector.Chunk, out vector.Writer) error
}

// Site is the Postgres call whose template calls a Go function. It lasts for one chunk of rows.
type Site struct {
	Context context.Context
	Env     *Env
	// Name and Args are those of the Postgres function or operator, whatever the template passes on.
	Name string
	Args []types.Type
	// Result is what the Go function must return. A Decimal may have any scale.
	Result types.Type

	impl   string
	spread bool
}

var impls = map[string]Impl{}

// Register makes a function callable as @name. Call it from init.
func Register(name string, impl Impl) {
	if _, taken := impls[name]; taken {
		panic(fmt.Sprintf("funcs: two Go functions are named %q", name))
	}
	impls[name] = impl
}

// total marks a function that never fails.
func total(impl Impl) Impl {
	impl.Total = true
	return impl
}

// Fn1 makes a strict Impl of a function on the Go types that types.Value lists. One
// that may return NULL has the result type types.Value.
func Fn1[A, R any](f func(*Site, A) (R, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) { return f(s, args[0].(A)) }}
}

// Fn2 is Fn1 for two arguments.
func Fn2[A, B, R any](f func(*Site, A, B) (R, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) { return f(s, args[0].(A), args[1].(B)) }}
}

// Fn3 is Fn1 for three arguments.
func Fn3[A, B, C, R any](f func(*Site, A, B, C) (R, error)) Impl {
	return Impl{Row: func(s *Site, args []types.Value) (types.Value, error) {
		return f(s, args[0].(A), args[1].(B), args[2].(C))
	}}
}

// GoFunctions lists what the engine must register for the rendered SQL to run. An engine function
// has one result type, so there is one for each type; its first argument says which Impl to run.
func GoFunctions() []vector.Function {
	var scalars []types.Type
	for _, info := range types.All() {
		if info.Supported && info.OID.Elem() == 0 {
			scalars = append(scalars, types.Of(info.OID))
		}
	}
	for scale := range types.MaxDigits + 1 {
		scalars = append(scalars, types.NumericOf(types.MaxDigits, scale))
	}
	var functions []vector.Function
	seen := map[string]bool{}
	for _, t := range scalars {
		for _, f := range []vector.Function{{Result: t}, {Result: t, Volatile: true}, {Result: t.Array()}, {Result: t.Array(), Volatile: true}} {
			f.Name, f.Run = dispatcherName(f.Result, f.Volatile), dispatch
			if !seen[f.Name] {
				functions, seen[f.Name] = append(functions, f), true
			}
		}
	}
	return functions
}

func dispatcherName(result types.Type, volatile bool) string {
	if result.Shape != "" {
		result = types.Of(types.Text) // for readRecord
	}
	if result.OID.Elem() != 0 {
		return dispatcherName(result.Elem(), volatile) + "_list"
	}
	name := "go_" + strings.ToLower(ducksql.Type(result))
	if result.OID == types.Numeric {
		name = "go_decimal_" + strconv.Itoa(result.Scale)
	}
	if volatile {
		name += "_volatile"
	}
	return name
}

// open spells the call up to its first argument, from which parseSite rebuilds the site.
func (s *Site) open(volatile bool) string {
	text := fmt.Appendf(nil, "%s %t %s", s.impl, s.spread, s.Name)
	for _, t := range append([]types.Type{s.Result}, s.Args...) {
		text = fmt.Appendf(text, " %d,%d,%d,%d,%t,%x", t.OID, t.Mod, t.Digits, t.Scale, t.Trim, t.Shape)
	}
	return dispatcherName(s.Result, volatile) + "(" + ducksql.String(string(text))
}

func parseSite(ctx context.Context, text string) *Site {
	fields := strings.Split(text, " ")
	var all []types.Type
	for _, field := range fields[3:] {
		parts := strings.Split(field, ",")
		number := func(i int) int { return must(strconv.Atoi(parts[i])) }
		all = append(all, types.Type{
			OID: types.OID(number(0)), Mod: int32(number(1)), Digits: number(2), Scale: number(3), Trim: parts[4] == "true",
			Shape: string(must(hex.DecodeString(parts[5]))),
		})
	}
	return &Site{
		Context: ctx, Env: EnvOf(ctx), Result: all[0], Args: all[1:],
		impl: fields[0], spread: fields[1] == "true", Name: fields[2],
	}
}

func dispatch(ctx context.Context, chunk *vector.Chunk, out vector.Writer) error {
	if chunk.Len == 0 {
		return nil
	}
	site := parseSite(ctx, string(chunk.Columns[0].Bytes(0)))
	impl, args := impls[site.impl], &vector.Chunk{Len: chunk.Len, Columns: chunk.Columns[1:]}
	if impl.Volatile {
		site.Env.Style.Fleet()
	}
	if impl.Chunk != nil {
		return impl.Chunk(site, args, out)
	}
	return vector.PerRow(func(_ context.Context, values []types.Value) (types.Value, error) {
		value, err := impl.run(site, values)
		if value != nil && err == nil && site.Result.Shape != "" {
			return string(types.AppendText(nil, site.Result, value, site.Env.Style.WithFormats(types.Formats{}))), nil
		}
		return value, err
	})(ctx, args, out)
}

func (impl Impl) run(site *Site, args []types.Value) (types.Value, error) {
	if site.spread {
		last, lastType := len(args)-1, len(site.Args)-1
		items, isArray := args[last].([]types.Value)
		if !isArray && site.Name != "format" { // which takes NULL for no arguments
			return nil, nil
		}
		spread := *site
		spread.Args = slices.Concat(site.Args[:lastType], slices.Repeat([]types.Type{site.Args[lastType].Elem()}, len(items)))
		site, args = &spread, slices.Concat(args[:last], items)
	}
	if !impl.SeesNulls && slices.Contains(args, nil) {
		return nil, nil
	}
	return impl.Row(site, args)
}
