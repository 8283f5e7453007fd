package system

import (
	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
)

func (v *viewer) holdsAny(relation *catalog.Relation, privileges catalog.Privilege) bool {
	return relation != nil && v.access.Held(v.access.Role.OID, relation)&privileges != 0
}

func errSequenceDenied(relation *catalog.Relation) *pgerr.Error {
	return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for sequence %s", relation.Name)
}

// sequenceArg finds a sequence on which the role holds one of the privileges. To insert into the table that owns it is as good as USAGE.
func (v *viewer) sequenceArg(arg types.Value, privileges catalog.Privilege) (*catalog.Relation, error) {
	relation := v.relation(oidOf(arg))
	switch {
	case relation == nil:
		return nil, pgerr.New(pgerr.UndefinedTable, "could not open relation with OID %d", oidOf(arg))
	case relation.Kind != catalog.KindSequence:
		return nil, pgerr.New(pgerr.WrongObjectType, `cannot open relation "%s"`, relation.Name)
	case v.holdsAny(relation, privileges), privileges&catalog.Usage != 0 && v.holdsAny(v.relation(relation.Parent()), catalog.Insert):
		return relation, nil
	}
	return nil, errSequenceDenied(relation)
}

func nextValue(v *viewer, site *funcs.Site, args []types.Value) (types.Value, error) {
	relation, err := v.sequenceArg(args[0], catalog.Usage|catalog.Update)
	if err != nil {
		return nil, err
	}
	return site.Env.Sequences.Next(site.Context, relation)
}

func currentValue(v *viewer, site *funcs.Site, args []types.Value) (types.Value, error) {
	relation, err := v.sequenceArg(args[0], catalog.Usage|catalog.Select)
	if err != nil {
		return nil, err
	}
	if value, known := site.Env.Sequences.Current(relation.OID); known {
		return value, nil
	}
	return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, relation.Name)
}

func lastValue(v *viewer, site *funcs.Site, _ []types.Value) (types.Value, error) {
	last := site.Env.Sequences.LastUsed()
	if v.relation(last) == nil {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return currentValue(v, site, []types.Value{int64(last)})
}

// Other tenants draw on a common sequence too, so a session with a tenant sets only that tenant's own.
func setValue(v *viewer, site *funcs.Site, args []types.Value) (types.Value, error) {
	relation, err := v.sequenceArg(args[0], catalog.Update)
	if err == nil {
		err = v.access.RequireChange(relation)
	}
	if err != nil {
		return nil, err
	}
	value, s := args[1].(int64), relation.Sequence
	if value < s.Min || value > s.Max {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, `setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, relation.Name, s.Min, s.Max)
	}
	return value, site.Env.Sequences.Set(site.Context, relation, catalog.Progress{Last: value, Called: len(args) == 2 || args[2] == true})
}

func getSerialSequence(v *viewer, _ *funcs.Site, args []types.Value) (types.Value, error) {
	table, err := v.relationArg(args[0])
	if err != nil {
		return nil, err
	}
	position := table.ColumnIndex(args[1].(string))
	if position < 0 {
		return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, args[1], table.Name)
	}
	for _, r := range v.ofKind(catalog.KindSequence) {
		if r.Sequence.Table == table.OID && r.Sequence.Column == table.Columns[position].Number {
			return v.qualifiedName(r), nil
		}
	}
	return nil, nil
}

func fillSequence(t *table) {
	for _, r := range t.ofKind(catalog.KindSequence) {
		s := r.Sequence
		t.add(row{
			"seqrelid": r.OID, "seqtypid": s.Type, "seqstart": s.Start, "seqincrement": s.Increment,
			"seqmax": s.Max, "seqmin": s.Min, "seqcache": s.Cache, "seqcycle": s.Cycle,
		})
	}
}

func fillSequences(t *table) {
	for _, r := range t.ofKind(catalog.KindSequence) {
		s := r.Sequence
		sequence := row{
			"schemaname": t.schema(r.Schema).Name, "sequencename": r.Name, "sequenceowner": t.ownerName(r), "data_type": s.Type,
			"start_value": s.Start, "min_value": s.Min, "max_value": s.Max, "increment_by": s.Increment, "cycle": s.Cycle, "cache_size": s.Cache,
		}
		if progress := t.env.Sequences.Progress(r); progress.Called && t.holdsAny(r, catalog.Select|catalog.Usage) {
			sequence["last_value"] = progress.Last
		}
		t.add(sequence)
	}
}
