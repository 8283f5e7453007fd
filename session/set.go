package session

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/ident"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// set is SET and RESET in all their forms.
func (s *Session) set(statement *pg.VariableSetStmt) *command {
	return &command{run: func(ctx context.Context, _ *portal) (string, error) {
		if statement.IsLocal && !s.txn.isBlock() {
			s.warn(errOutsideBlock("SET LOCAL"))
		}
		switch statement.Kind {
		case pg.VariableSetKind_VAR_RESET_ALL:
			s.settings.resetAll()
			return "RESET", nil
		case pg.VariableSetKind_VAR_RESET:
			return "RESET", s.setOne(ctx, statement)
		case pg.VariableSetKind_VAR_SET_MULTI:
			return "SET", s.setTransaction(statement)
		}
		return "SET", s.setOne(ctx, statement)
	}}
}

func (s *Session) setOne(ctx context.Context, statement *pg.VariableSetStmt) error {
	c, err := s.changeOf(statement)
	if err != nil {
		return err
	}
	if slices.Contains(identityKeys, lowerASCII(c.name)) {
		if c.catalog, err = s.rolesToday(ctx); err != nil {
			return err
		}
	}
	if lowerASCII(c.name) == asOfSetting {
		if c.text, err = s.pinPoint(ctx, c.text); err != nil {
			return err
		}
	}
	return s.settings.set(c)
}

func (s *Session) changeOf(statement *pg.VariableSetStmt) (c change, err error) {
	c = change{name: statement.Name, local: statement.IsLocal}
	switch statement.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		c.text, err = flatten(statement.Name, statement.Args)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		_, c.text, err = s.settings.show(statement.Name)
	default:
		c.reset = true
	}
	return c, err
}

// checkRoleSetting checks a setting of ALTER ROLE SET, and returns the text to store.
func (s *Session) checkRoleSetting(statement *pg.VariableSetStmt) (string, error) {
	d, err := findChangeable(statement.Name)
	if err != nil {
		return "", err
	}
	if d.flags&mode != 0 {
		return "", errModeAsDefault(d.name)
	}
	c, err := s.changeOf(statement)
	if err == nil {
		_, err = d.check(c.text)
	}
	return c.text, err
}

func (s *Session) setTransaction(statement *pg.VariableSetStmt) error {
	switch statement.Name {
	case "TRANSACTION":
		if !s.txn.isBlock() {
			s.warn(errOutsideBlock("SET TRANSACTION"))
		}
		return s.setModes("", statement.Args, true)
	case "SESSION CHARACTERISTICS":
		return s.setModes(defaultPrefix, statement.Args, statement.IsLocal)
	}
	return pgerr.Unsupported("SET %s", statement.Name)
}

// setModes applies a list such as "ISOLATION LEVEL READ COMMITTED, READ ONLY".
func (s *Session) setModes(prefix string, options []*pg.Node, local bool) error {
	for _, option := range options {
		element := option.GetDefElem()
		c := change{name: prefix + element.Defname, text: constantText(element.Arg.GetAConst()), local: local}
		if err := s.settings.set(c); err != nil {
			return err
		}
	}
	return nil
}

// flatten turns the arguments of SET into a setting's text.
func flatten(name string, args []*pg.Node) (string, error) {
	var how flags
	if d := definitions[lowerASCII(name)]; d != nil {
		how = d.flags
	}
	if len(args) > 1 && how&list == 0 {
		return "", pgerr.New(pgerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		switch constant := arg.GetAConst(); {
		case arg.GetTypeCast() != nil:
			return intervalZone(arg.GetTypeCast())
		case constant == nil:
			return "", pgerr.New(pgerr.SyntaxError, "SET takes only constants").At(arg.GetParamRef().GetLocation())
		case constant.GetSval() != nil && how&quoted != 0:
			parts[i] = ident.Quote(constantText(constant))
		default:
			parts[i] = constantText(constant)
		}
	}
	return strings.Join(parts, ", "), nil
}

func constantText(constant *pg.A_Const) string {
	switch value := constant.GetVal().(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(value.Ival.Ival))
	case *pg.A_Const_Fval:
		return value.Fval.Fval
	}
	return constant.GetSval().GetSval()
}

// intervalZone names the zone of SET TIME ZONE INTERVAL.
func intervalZone(cast *pg.TypeCast) (string, error) {
	text := constantText(cast.Arg.GetAConst())
	var modifiers []int32
	for _, modifier := range cast.TypeName.Typmods {
		modifiers = append(modifiers, modifier.GetAConst().GetIval().GetIval())
	}
	interval, err := types.Declare(types.Interval, modifiers)
	if err != nil {
		return "", err
	}
	parsed, err := types.Parse(interval, text, &types.Style{Zone: time.UTC})
	if err != nil {
		return "", err
	}
	span := parsed.(types.Span)
	if span.Months != 0 || span.Days != 0 {
		return "", errInvalidValue("TimeZone", text).WithDetail("Cannot specify months or days in time zone interval.")
	}
	return types.OffsetZone(int(span.Micros / 1e6)).String(), nil
}

func (s *Session) show(name string) *command {
	result := func() ([]Column, [][]types.Value, error) {
		if lowerASCII(name) == "all" {
			return textColumns("name", "setting", "description"), s.allSettings(), nil
		}
		spelled, text, err := s.settings.show(name)
		return textColumns(spelled), [][]types.Value{{text}}, err
	}
	return &command{
		shape: func(context.Context) (Shape, error) {
			columns, _, err := result()
			return Shape{HasRows: true, Columns: columns}, err
		},
		run: func(_ context.Context, p *portal) (string, error) {
			columns, rows, err := result()
			p.shape.HasRows, p.shape.Columns = true, columns
			p.rows = &knownRows{verb: "SHOW", encoder: valueEncoder{shape: p.shape, style: s.settings.now().style()}, rows: rows}
			return "", err
		},
	}
}

func (s *Session) allSettings() (rows [][]types.Value) {
	for _, d := range settingTable {
		if _, text, _ := s.settings.show(d.name); d.listed() {
			rows = append(rows, []types.Value{d.name, text, d.about})
		}
	}
	return rows
}

func textColumns(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{Name: name, Type: types.Of(types.Text)}
	}
	return columns
}
