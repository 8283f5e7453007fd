// Package clients tests the gateway with real drivers and tools, left at their default settings.
//
// A client does some ordinary work and prints what it saw. It runs on PostgreSQL 17 and
// on the gateway, as the superuser admin and as the tenant acme, and must print the same
// on both. The data is testdata/shop.sql. For the tenant, PostgreSQL holds only that
// tenant's rows and the gateway holds another's as well, so a leak shows as a difference.
//
// Programs take their login from PGHOST, PGPORT, PGUSER, PGPASSWORD and PGDATABASE.
// They create tables in the role's default schema, and fail on an unexpected error.
//
// To see what a client prints on PostgreSQL alone:
//
//	go test ./integration/clients -run JDBC/admin -v -reference
package clients
