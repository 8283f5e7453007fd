package meta

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
)

// Info is what the gateway writes in a commit's extra_info.
type Info struct {
	// Token tells the commit from any other.
	Token        string             `json:"lakegate_commit"`
	Transactions []plan.Transaction `json:"transactions"`
	// Tenants lists, by table id, all tenants whose rows were changed. A table that is left out may have had anyone's.
	Tenants map[int64][]string `json:"tenants,omitempty"`
	// Moves says that the commit changed which files hold the rows, and no row.
	Moves bool `json:"moves,omitempty"`
	// Erases says that a tenant was taken out of all snapshots, so that nothing read before may be kept.
	Erases bool `json:"erases,omitempty"`
	// Replaced lists, by table id, the rowids that were updated or deleted, unless they are
	// many. DuckLake's own feed of deletions is slow, and can stop the engine.
	Replaced map[int64][]int64 `json:"replaced,omitempty"`
}

// NewToken returns a token for a commit of this process.
func (db *DB) NewToken() string { return db.process + rand.Text() }

// tokenStart cannot match one of JSON's own braces.
var tokenStart = regexp.MustCompile(`\{([A-Z])`)

const commitAuthor, commitMessage = "lakegate", "Committed through lakegate"

// SQL is the statement that attaches the info to a transaction.
func (info *Info) SQL() (string, error) {
	extra, err := info.encode()
	return fmt.Sprintf("CALL %s.set_commit_message('%s', '%s', extra_info => %s)", Lake, commitAuthor, commitMessage, extra), err
}

// encode returns a constant of SQL.
func (info *Info) encode() (string, error) {
	encoded, err := json.Marshal(info)
	return ducksql.String(tokenStart.ReplaceAllString(string(encoded), `\u007b$1`)), err
}

// commit is one snapshot's entry in the change list.
type commit struct {
	id, schemaVersion int64
	info              Info
	tables            map[int64]effect
	// opaque says that any table may have changed.
	opaque bool
}

// effect is the most that a commit did to a table.
type effect int

const (
	added effect = iota + 1
	replaced
)

var effects = map[string]effect{
	"inserted_into_table": added, "inlined_insert": added, "deleted_from_table": replaced, "inlined_delete": replaced, "altered_table": replaced,
	"merge_adjacent": replaced, "rewrite_delete": replaced, "inline_flush": replaced, "compacted_table": replaced, "flushed_inlined": replaced,
}

func (db *DB) commitsFrom(ctx context.Context, first int64) ([]commit, error) {
	rows, err := db.query(ctx, "changes.sql", args{"first": first, "last": math.MaxInt64})
	commits := make([]commit, len(rows))
	for i, row := range rows {
		c := &commits[i]
		c.id, c.schemaVersion = number(row[0]), number(row[1])
		c.tables, c.opaque = parseChanges(text(row[2]))
		c.opaque = c.opaque || row[2] == nil || c.id != first+int64(i) // expiry leaves gaps
		if json.Unmarshal([]byte(text(row[3])), &c.info) != nil || c.info.Token == "" {
			c.info = Info{} // another writer's
		}
	}
	return commits, err
}

var quotedName = regexp.MustCompile(`"[^"]*"`)

// The kinds of change that are not only of layout.
var (
	addsRows    = map[string]bool{"inserted_into_table": true, "inlined_insert": true}
	removesRows = map[string]bool{"deleted_from_table": true, "inlined_delete": true}
)

// changeEntries reads DuckLake's list of kind:value pairs. A value that is no id is -1.
func changeEntries(list string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for entry := range strings.FieldsFuncSeq(quotedName.ReplaceAllString(list, ""), func(r rune) bool { return r == ',' }) {
			kind, value, _ := strings.Cut(entry, ":")
			id, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				id = -1
			}
			if !yield(kind, id) {
				return
			}
		}
	}
}

func parseChanges(list string) (tables map[int64]effect, opaque bool) {
	tables = map[int64]effect{}
	for kind, id := range changeEntries(list) {
		if id >= 0 && effects[kind] != 0 {
			tables[id] = max(tables[id], effects[kind])
		} else if !strings.HasPrefix(kind, "created_") && !strings.HasPrefix(kind, "dropped_") && kind != "altered_view" {
			opaque = true // the others show in the inventory
		}
	}
	return tables, opaque
}

// Replaced returns the rowids that gateways' commits updated or deleted in a table, each with the snapshot that did.
func (db *DB) Replaced(ctx context.Context, table *Table, commits []Commit) (rows [][]types.Value, err error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(c Commit) bool { return !c.Removes })
	if len(commits) == 0 {
		return nil, nil
	}
	listed, err := db.commitsFrom(ctx, commits[0].Snapshot)
	if err != nil {
		return nil, err
	}
	for _, c := range commits {
		i := slices.IndexFunc(listed, func(other commit) bool { return other.id == c.Snapshot })
		if i < 0 {
			return nil, fmt.Errorf("snapshot %d has expired", c.Snapshot)
		}
		for _, id := range listed[i].info.Replaced[table.ID] {
			rows = append(rows, []types.Value{id, c.Snapshot})
		}
	}
	return rows, nil
}

// FirstRowIDs returns, by their base names, the rowids with which the files start that a snapshot added to a table.
func (db *DB) FirstRowIDs(ctx context.Context, table *Table, snapshot int64) (map[string]int64, error) {
	rows, err := db.query(ctx, "SELECT path, row_id_start FROM $meta.ducklake_data_file "+
		"WHERE table_id = $table AND begin_snapshot = $snapshot AND row_id_start IS NOT NULL", args{"table": table.ID, "snapshot": snapshot})
	starts := map[string]int64{}
	for _, row := range rows {
		starts[path.Base(text(row[0]))] = number(row[1])
	}
	return starts, err
}

// Token returns the token of the commit that made a snapshot, once no commit in flight can still make it.
func (db *DB) Token(ctx context.Context, snapshot int64) (token string, exists bool, err error) {
	if db.pool != nil {
		// The primary key makes this insert wait for whoever has inserted the same id.
		_, err := db.pool.Exec(ctx, fmt.Sprintf(
			"BEGIN; INSERT INTO %s.ducklake_snapshot (snapshot_id) VALUES (%d) ON CONFLICT DO NOTHING; ROLLBACK", db.tables, snapshot))
		if err != nil {
			return "", false, catalogError(ctx, err)
		}
	}
	commits, err := db.commitsFrom(ctx, snapshot)
	switch {
	case err != nil || len(commits) == 0:
		return "", false, err
	case commits[0].id != snapshot:
		return "", false, fmt.Errorf("snapshot %d has expired", snapshot)
	}
	return commits[0].info.Token, true, nil
}
