package session

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/explain"
)

// explainOptions has each option that was given, as "on", "off" or the name of a format.
type explainOptions map[string]string

func (o explainOptions) on(name string, otherwise bool) bool {
	return o[name] == "on" || o[name] == "" && otherwise
}

func readExplainOptions(list []*pg.Node) (explainOptions, error) {
	options := explainOptions{}
	for _, option := range copyOptions(list) {
		name, word := option.Name, lowerASCII(option.Value)
		switch {
		case name == "format" && (word == "xml" || word == "yaml"):
			return nil, pgerr.Unsupported("EXPLAIN in format %s", word).WithHint("Use text or json.")
		case name == "format" && word != "text" && word != "json":
			return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, option.Value).At(option.Location)
		case name == "format":
			options[name] = word
		case !slices.Contains(strings.Fields("analyze verbose costs timing summary buffers wal settings memory serialize generic_plan"), name):
			return nil, pgerr.New(pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, name).At(option.Location)
		case word == "false" || word == "off" || word == "0" || name == "serialize" && word == "none":
			options[name] = "off"
		case name == "memory" || name == "serialize" || name == "generic_plan":
			return nil, pgerr.Unsupported("the EXPLAIN option %s", strings.ToUpper(name))
		case !option.HasValue || word == "true" || word == "on" || word == "1":
			options[name] = "on"
		default:
			return nil, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", name)
		}
	}
	for _, name := range []string{"wal", "timing"} {
		if options.on(name, false) && !options.on("analyze", false) {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "EXPLAIN option %s requires ANALYZE", strings.ToUpper(name))
		}
	}
	return options, nil
}

// explain is EXPLAIN.
func (s *Session) explain(tree *pg.ExplainStmt) (*command, error) {
	options, err := readExplainOptions(tree.Options)
	if err != nil {
		return nil, err
	}
	query := tree.Query
	if cursor := query.GetDeclareCursorStmt(); cursor != nil {
		query = cursor.Query
	}
	inner, err := s.dispatch(query)
	if err != nil {
		return nil, err
	}
	execute := query.GetExecuteStmt()
	if inner.bound == nil && execute == nil {
		return nil, pgerr.Unsupported("EXPLAIN of this statement")
	}
	shape := Shape{HasRows: true, Columns: textColumns("QUERY PLAN")}
	if options["format"] == "json" {
		shape.Columns[0].Type = types.Of(types.JSON)
	}
	return &command{
		bound: inner.bound,
		shape: func(context.Context) (Shape, error) { return shape, nil },
		run: func(ctx context.Context, p *portal) (string, error) {
			explained := inner
			if execute != nil {
				prepared, err := s.bindPrepared(ctx, p, execute)
				if err != nil {
					return "", err
				}
				explained = prepared.command
			}
			p.shape.HasRows, p.shape.Columns = true, shape.Columns
			return "", s.report(ctx, p, explained, options)
		},
	}, nil
}

// report sets a portal's rows to the description of a command.
func (s *Session) report(ctx context.Context, p *portal, explained *command, options explainOptions) error {
	analyze := options.on("analyze", false)
	report := explain.Report{
		Verbose: options.on("verbose", false), Costs: options.on("costs", true), Timing: options.on("timing", analyze), Summary: options.on("summary", analyze),
	}
	rewriter, err := s.planner(ctx, p)
	if err != nil {
		return err
	}
	start := time.Now()
	verb, _ := queryKind(explained.bound)
	report.Plan, err = rewriter.Explain(explained.bound, verb, func(read *plan.TableRead) (plan.Outlook, error) { return s.txn.lake.Outlook(ctx, read) })
	if report.Planning = time.Since(start); err == nil && analyze {
		report.Run, err = s.measure(ctx, p, explained)
	}
	if err != nil {
		return err
	}
	lines := report.Lines()
	if options["format"] == "json" {
		lines = []string{report.JSON()}
	}
	rows := &knownRows{verb: "EXPLAIN", encoder: valueEncoder{shape: p.shape, style: rewriter.Env.Style}}
	for _, line := range lines {
		rows.rows = append(rows.rows, []types.Value{line})
	}
	p.rows, p.tenant, p.scoped = rows, rewriter.Env.Access.Acting(), true
	return nil
}

// measure runs a command with a portal's parameters, and discards its rows.
func (s *Session) measure(ctx context.Context, outer *portal, measured *command) (*explain.Run, error) {
	p := &portal{statement: &statement{text: s.text, command: measured}, paramTypes: outer.paramTypes, params: outer.params, simple: true}
	defer p.close()
	start := time.Now()
	tag, err := s.start(ctx, p)
	if err != nil {
		return nil, err
	}
	run := &explain.Run{Startup: time.Since(start)}
	if p.rows == nil {
		run.Rows, _ = strconv.ParseInt(tag[strings.LastIndexByte(tag, ' ')+1:], 10, 64) // a tag with no count means none
	} else {
		defer p.obey(ctx)()
		run.Rows, err = p.rows.send(ctx, noClient{}, math.MaxInt64)
	}
	run.Total = time.Since(start)
	return run, err
}
