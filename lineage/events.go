package lineage

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/lake/meta"
	"github.com/lakegate/lakegate/rewrite"
)

const (
	namespace = "lakegate"
	producer  = "https://github.com/lakegate/lakegate"
	spec      = "https://openlineage.io/spec/"
)

// object is a part of an OpenLineage event.
type object = map[string]any

func facet(version, name string, fields object) object {
	fields["_producer"], fields["_schemaURL"] = producer, spec+"facets/"+version+"/"+name+".json#/$defs/"+name
	return fields
}

// event is an OpenLineage RunEvent, of a step that a snapshot has.
type event struct {
	snapshot int64
	json     []byte
}

func (c *call) events() string {
	return c.constant(mapped(c.eventsSince(c.count("since", 0)), func(e event) []types.Value {
		return []types.Value{e.snapshot, must(types.Parse(types.Of(types.JSONB), string(e.json), nil))}
	}))
}

func (t *tracer) eventsSince(since int64) (events []event) {
	for _, step := range t.readSteps(meta.StepFilter{After: since}) {
		if _, seen := t.nodeOf(step.Derivation, step.Target, plan.RowID); seen && t.mayKnow(step.Derivation) && step.Form != "" {
			events = append(events, event{step.Stored, must(json.Marshal(t.event(step)))})
		}
	}
	return events
}

// event looks through views and temporary tables, and has the names of the step's own time.
func (t *tracer) event(step meta.Step) object {
	d := step.Derivation
	inputs := map[string]object{}
	for _, reader := range t.withEarlier(d) {
		for _, in := range reader.Inputs {
			if snapshot := reader.Snapshot; !catalog.IsTemporary(in.Table) && t.right(reader.Relation(in.Table)).readable {
				if in.Final {
					snapshot = reader.Committed
				}
				inputs[in.Name] = dataset(in.Name, snapshot, object{})
			}
		}
		for _, external := range reader.Externals {
			if t.access.IsAdmin() {
				inputs[external.String()] = object{"namespace": external.Namespace, "name": external.Name}
			}
		}
	}
	fields := mapped(d.Target.Columns, func(c catalog.Column) object { return object{"name": c.Name, "type": c.Type.String()} })
	job := object{"namespace": namespace, "name": d.Name}
	if statement := t.statementOf(d); statement != nil {
		job["facets"] = object{"sql": facet("1-1-0", "SQLJobFacet", object{"query": statement})}
	}
	return object{
		"eventType": "COMPLETE", "eventTime": d.Session.StatementStart.Time().UTC().Format(time.RFC3339Nano),
		"producer": producer, "schemaURL": spec + "2-0-2/OpenLineage.json#/$defs/RunEvent",
		"run": object{"runId": uuid.NewSHA1(uuid.NameSpaceURL, []byte(d.ID)).String()}, "job": job,
		"inputs": mapped(slices.Sorted(maps.Keys(inputs)), func(name string) object { return inputs[name] }),
		"outputs": []object{dataset(d.Name, step.Stored, object{
			"schema": facet("1-2-0", "SchemaDatasetFacet", object{"fields": fields}), "columnLineage": t.columnLineage(d),
		})},
	}
}

// withEarlier lists a step and those that filled the temporary tables that it read.
func (t *tracer) withEarlier(d *plan.Derivation) []*plan.Derivation {
	all := []*plan.Derivation{d}
	for i := 0; i < len(all); i++ {
		for _, in := range all[i].Inputs {
			for _, id := range in.Earlier {
				if earlier := t.steps[id]; earlier != nil && catalog.IsTemporary(in.Table) && !slices.Contains(all, earlier) {
					all = append(all, earlier)
				}
			}
		}
	}
	return all
}

func dataset(name string, snapshot int64, facets object) object {
	facets["version"] = facet("1-0-1", "DatasetVersionDatasetFacet", object{"datasetVersion": strconv.FormatInt(snapshot, 10)})
	return object{"namespace": namespace, "name": name, "facets": facets}
}

func (t *tracer) columnLineage(d *plan.Derivation) object {
	names := map[catalog.OID]string{}
	for _, reader := range t.withEarlier(d) {
		for _, in := range reader.Inputs {
			names[in.Table] = in.Name
		}
	}
	edges := kept(t.stepEdges(d, false), func(e rewrite.Edge) bool {
		return e.SourceColumn != plan.RowID && t.right(e.Source).shows(e.Source, e.Source.Columns[e.SourceColumn].Number)
	})
	slices.SortFunc(edges, func(a, b rewrite.Edge) int {
		return cmp.Or(cmp.Compare(names[a.Source.OID], names[b.Source.OID]), cmp.Compare(a.SourceColumn, b.SourceColumn), cmp.Compare(a.Role, b.Role))
	})
	inputFields := func(position int) []object {
		fields := []object{}
		for _, e := range slices.Compact(kept(edges, func(e rewrite.Edge) bool { return e.TargetColumn == position })) {
			name, column, last := names[e.Source.OID], e.Source.Columns[e.SourceColumn].Name, len(fields)-1
			if last < 0 || fields[last]["name"] != name || fields[last]["field"] != column {
				last, fields = last+1, append(fields, object{"namespace": namespace, "name": name, "field": column, "transformations": []object{}})
			}
			fields[last]["transformations"] = append(fields[last]["transformations"].([]object), object{"type": typeOf(e.Role), "subtype": e.Role.String()})
		}
		return fields
	}
	fields := object{}
	for position, column := range d.Target.Columns {
		fields[column.Name] = object{"inputFields": inputFields(position)}
	}
	return facet("1-2-0", "ColumnLineageDatasetFacet", object{"fields": fields, "dataset": inputFields(plan.RowID)})
}
