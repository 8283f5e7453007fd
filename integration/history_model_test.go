package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/testenv"
)

// rowsByID has a table's rows, as text, by rowid.
type rowsByID map[string]string

func (c client) rowsByID(from string) rowsByID {
	c.t.Helper()
	rows := rowsByID{}
	for row := range strings.SplitSeq(c.exec("SELECT rowid, tenant_id, k, v FROM "+from), ", ") {
		if id, values, isRow := strings.Cut(row, "|"); isRow {
			rows[id] = values
		}
	}
	return rows
}

// changesTo lists what lake_changes must say of a snapshot that leads to next.
func (rows rowsByID) changesTo(next rowsByID, snapshot int) (changes []string) {
	note := func(id, kind, values string) {
		changes = append(changes, fmt.Sprint(snapshot, "|", id, "|", kind, "|", values))
	}
	for id, old := range rows {
		if now, kept := next[id]; !kept {
			note(id, "delete", old)
		} else if now != old {
			note(id, "update_preimage", old)
			note(id, "update_postimage", now)
		}
	}
	for id, now := range next {
		if _, existed := rows[id]; !existed {
			note(id, "insert", now)
		}
	}
	return changes
}

// agreesWith checks that the changes of a range are the differences between its states, which are by snapshot.
func (c client) agreesWith(states map[int]rowsByID, from, to int) {
	c.t.Helper()
	var want []string
	var previous rowsByID
	for _, snapshot := range slices.Sorted(maps.Keys(states)) {
		if from <= snapshot && snapshot <= to {
			want = append(want, previous.changesTo(states[snapshot], snapshot)...)
		}
		previous = states[snapshot]
	}
	got := strings.Split(c.exec(fmt.Sprintf("SELECT snapshot_id, rowid, change_type, tenant_id, k, v FROM lake_changes('t', %d, %d)", from, to)), ", ")
	slices.Sort(want)
	slices.Sort(got)
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		c.t.Errorf("the changes from %d to %d are\n%.2000s\nand not\n%.2000s", from, to, got, want)
	}
}

// Random commits, of few rows and of many, with compaction and new columns between them.
func TestHistoryAgreesWithWhatWasRead(t *testing.T) {
	t.Parallel()
	lake := testenv.EmbeddedLake(t)
	g := testenv.StartGateway(t, lake.Gateway())
	admin, random := asAdmin(t, g), rand.New(rand.NewPCG(8, 8))
	admin.exec("CREATE TABLE t (tenant_id text, k int, v int)")
	admin.addTenant("acme_app", "acme", "t")
	states := map[client]map[int]rowsByID{admin: {}, asRole(t, g, "acme_app"): {}}
	var snapshots []int
	for step := range 24 {
		k := random.IntN(8)
		sql := []string{
			fmt.Sprintf("INSERT INTO t SELECT (ARRAY['acme', 'globex'])[1 + n %% 2], n, %d FROM generate_series(0, 7) n", step),
			fmt.Sprintf("UPDATE t SET v = v + 100 WHERE k IN (%d, 1)", k),
			fmt.Sprintf("DELETE FROM t WHERE k = %d", k),
			fmt.Sprintf("UPDATE t SET tenant_id = CASE tenant_id WHEN 'acme' THEN 'globex' ELSE 'acme' END WHERE k IN (%d, 2)", k),
			fmt.Sprintf("ALTER TABLE t ADD c%d int DEFAULT 1", step),
			"VACUUM t",
		}[step%6]
		switch step {
		case 7:
			sql = "INSERT INTO t SELECT 'acme', 100, n FROM generate_series(1, 12000) n"
		case 8:
			sql = "UPDATE t SET v = v + 1 WHERE k >= 5"
		case 9:
			sql = "DELETE FROM t WHERE k = 100"
		case 20:
			sql = fmt.Sprintf("CALL lake_restore('t', %d)", snapshots[2])
		}
		snapshot, err := strconv.Atoi(admin.snapshot(sql))
		must(t, err)
		// Compaction may have made later snapshots since.
		made, err := strconv.Atoi(admin.exec("SELECT max(snapshot_id) FROM lake_snapshots()"))
		must(t, err)
		for c, seen := range states {
			seen[made] = c.rowsByID("t")
		}
		snapshots = append(snapshots, snapshot)
	}
	then, now := admin.rowsByID(fmt.Sprintf("lake_at('t', %d)", snapshots[2])), admin.rowsByID(fmt.Sprintf("lake_at('t', %d)", snapshots[20]))
	if !slices.Equal(slices.Sorted(maps.Values(then)), slices.Sorted(maps.Values(now))) {
		t.Errorf("restored %v, and not %v", now, then)
	}
	for c, seen := range states {
		for snapshot, want := range seen {
			if got := c.rowsByID(fmt.Sprintf("lake_at('t', %d)", snapshot)); !maps.Equal(got, want) {
				t.Errorf("snapshot %d has %d rows, and had %d, or others", snapshot, len(got), len(want))
			}
		}
		c.agreesWith(seen, 0, snapshots[len(snapshots)-1])
		for range 6 {
			from := random.IntN(len(snapshots))
			c.agreesWith(seen, snapshots[from], snapshots[from+random.IntN(len(snapshots)-from)])
		}
	}
}
