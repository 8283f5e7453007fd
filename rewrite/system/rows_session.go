package system

// fillFromSession takes the rows of a view of session state from the session.
func fillFromSession(t *table) {
	for _, given := range t.env.Backend.Rows(t.definition.Name, t.access) {
		if _, named := given["datname"]; named {
			given["datid"] = databaseOID
		}
		t.add(given)
	}
}
