package meta

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/ducksql"
)

// Info is what the gateway writes in a commit's extra_info.
type Info struct {
	// Token tells the commit from any other.
	Token        string   `json:"lakegate_commit"`
	Transactions []Author `json:"transactions"`
	// Tenants lists, by table id, all tenants whose rows were changed. A table that is left out may have had anyone's.
	Tenants map[int64][]string `json:"tenants,omitempty"`
	// Moves says that the commit changed which files hold the rows, and no row.
	Moves bool `json:"moves,omitempty"`
}

// Author is who made a transaction.
type Author struct {
	Role   string `json:"role"`
	Tenant string `json:"tenant,omitempty"`
}

// tokenStart cannot match one of JSON's own braces.
var tokenStart = regexp.MustCompile(`\{([A-Z])`)

// SQL is the statement that attaches the info to a transaction.
func (info *Info) SQL() (string, error) {
	encoded, err := json.Marshal(info)
	escaped := tokenStart.ReplaceAllString(string(encoded), `\u007b$1`)
	return fmt.Sprintf("CALL %s.set_commit_message('lakegate', 'Committed through lakegate', extra_info => %s)", Lake, ducksql.String(escaped)), err
}

// commit is one snapshot's entry in the change list.
type commit struct {
	id, schemaVersion int64
	info              Info
	// tables says, for each table that was changed, whether rows were only added.
	tables map[int64]bool
	// opaque says that any table may have changed.
	opaque bool
}

func (db *DB) commitsFrom(ctx context.Context, first int64) ([]commit, error) {
	rows, err := db.query(ctx, "changes.sql", args{"first": first})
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

// parseChanges reads DuckLake's list of kind:value pairs.
func parseChanges(list string) (tables map[int64]bool, opaque bool) {
	tables = map[int64]bool{}
	for entry := range strings.FieldsFuncSeq(quotedName.ReplaceAllString(list, ""), func(r rune) bool { return r == ',' }) {
		kind, value, _ := strings.Cut(entry, ":")
		id, err := strconv.ParseInt(value, 10, 64)
		switch kind {
		case "inserted_into_table", "inlined_insert":
			if _, seen := tables[id]; !seen {
				tables[id] = true
			}
		case "deleted_from_table", "inlined_delete", "altered_table",
			"merge_adjacent", "rewrite_delete", "inline_flush", "compacted_table", "flushed_inlined":
			tables[id] = false
		default: // what is created or dropped shows in the inventory
			if strings.HasPrefix(kind, "created_") || strings.HasPrefix(kind, "dropped_") || kind == "altered_view" {
				continue
			}
			opaque = true
		}
		opaque = opaque || err != nil
	}
	return tables, opaque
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
