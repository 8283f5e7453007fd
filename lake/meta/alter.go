package meta

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/lake/column"
)

// altered returns how a table is stored once it has gone from one definition to another.
func (t *Table) altered(before, after *catalog.Relation) *Table {
	table := *t
	table.Name, table.Columns, table.Partition = after.Name, make([]Column, len(after.Columns)), slices.Clone(t.Partition)
	for i, c := range after.Columns {
		kept := Column{ID: Planned, Name: c.Name, Type: c.Type, Stored: column.For(c.Type), Missing: c.Missing}
		if position := before.Position(c.Number); position >= 0 {
			old := t.Columns[position]
			if kept.ID, kept.Missing = old.ID, ""; old.Type == c.Type {
				kept.Stored = old.Stored
			}
			for k, key := range t.Partition {
				if old.in(key) {
					table.Partition[k] = strings.Replace(key, ducksql.Ident(old.Name), ducksql.Ident(c.Name), 1)
				}
			}
			kept.NotNull = old.NotNull && c.NotNull
		}
		table.Columns[i] = kept
	}
	return &table
}

// in reports whether a partition key is made from the column.
func (c Column) in(key string) bool {
	name := ducksql.Ident(c.Name)
	return key == name || strings.HasSuffix(key, "("+name+")") || strings.HasSuffix(key, ", "+name+")")
}

// column finds the form that a column of another form of the table has in this one.
func (t *Table) column(id int64) (Column, bool) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id && id != Planned })
	if i < 0 {
		return Column{}, false
	}
	return t.Columns[i], true
}

// CanBecome reports whether DuckLake can make the change without new files. It
// cannot be without columns for a moment, and fails badly on losing a partition's.
func (t *Table) CanBecome(next *Table) bool {
	survivors := 0
	for _, old := range t.Columns {
		c, kept := next.column(old.ID)
		if kept {
			survivors++
		}
		if (!kept || c.Stored != old.Stored) && (kept && !old.Native() || slices.ContainsFunc(t.Partition, old.in)) {
			return false
		}
	}
	return survivors > 0
}

// AlterSQL returns the statements that give the table, which has its next name already, its next columns and partitions.
func (t *Table) AlterSQL(next *Table) []string {
	var drops, aside, renames, rest []string
	alter := func(list *[]string, format string, args ...any) {
		*list = append(*list, "ALTER TABLE "+next.SQL()+" "+fmt.Sprintf(format, args...))
	}
	for _, old := range t.Columns {
		c, kept := next.column(old.ID)
		if !kept {
			alter(&drops, "DROP COLUMN %s", ducksql.Ident(old.Name))
			continue
		}
		if c.Name != old.Name { // by way of a spare name, as columns may swap theirs
			alter(&aside, "RENAME COLUMN %s TO %s", ducksql.Ident(old.Name), SpareName(old.ID))
			alter(&renames, "RENAME COLUMN %s TO %s", SpareName(old.ID), ducksql.Ident(c.Name))
		}
		if c.Stored != old.Stored {
			alter(&rest, "ALTER COLUMN %s TYPE %s", ducksql.Ident(c.Name), c.Stored)
		}
		if old.NotNull && !c.NotNull {
			alter(&rest, "ALTER COLUMN %s DROP NOT NULL", ducksql.Ident(c.Name))
		}
	}
	for _, c := range next.Columns {
		if c.ID == Planned && c.Missing != "" {
			alter(&rest, "ADD COLUMN %s %s DEFAULT %s", ducksql.Ident(c.Name), c.Stored, c.Missing)
		} else if c.ID == Planned {
			alter(&rest, "ADD COLUMN %s %s", ducksql.Ident(c.Name), c.Stored)
		}
	}
	if len(next.Partition) != len(t.Partition) {
		rest = append(rest, next.PartitionSQL())
	}
	return slices.Concat(drops, aside, renames, rest)
}

// SpareName is the quoted name that a table or a column has for a moment while it is renamed.
func SpareName(id int64) string {
	return ducksql.Ident(fmt.Sprintf("%s_renaming_%d", HiddenSchema, id))
}

// Reshaped reports whether the transaction has changed the table's name or columns since the slice's snapshot.
func (s Slice) Reshaped() bool {
	stored := s.Version.Table
	return s.Table != stored && (s.Table.Name != stored.Name || !slices.Equal(s.Table.Columns, stored.Columns) || !reflect.DeepEqual(s.Table.nested, stored.nested))
}

// from is a FROM item that has the committed rows in the form of Table.
func (s Slice) from() string {
	stored := fmt.Sprintf("%s AS %s AT (VERSION => %d)", s.Version.Table.SQL(), Alias, s.Snapshot)
	if !s.Reshaped() {
		return stored
	}
	items := []string{Alias + ".rowid"}
	for _, c := range s.Table.Columns {
		items = append(items, s.Version.Table.valueIn(s.Table, c, c.Missing)+" AS "+ducksql.Ident(c.Name))
	}
	return "(SELECT " + strings.Join(items, ", ") + " FROM " + stored + ") AS " + Alias
}
