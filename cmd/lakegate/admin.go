package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/ddl"
	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/lake"
)

const (
	adminName             = "admin"
	adminPasswordVariable = "LAKEGATE_ADMIN_PASSWORD"
)

// ensureAdmin creates the first superuser in a lake that has none. If it made up the password, it prints and returns it.
func ensureAdmin(ctx context.Context, l *lake.Lake, out *output) (generated string, err error) {
	chosen := os.Getenv(adminPasswordVariable)
	password := cmp.Or(chosen, rand.Text())
	// A signal must not come between storing the password and showing it.
	ctx = context.WithoutCancel(ctx)
	created, err := createAdmin(ctx, l, password)
	if pgerr.Is(err, pgerr.SerializationFailure) { // another replica came first
		created, err = createAdmin(ctx, l, password)
	}
	if err != nil {
		return "", fmt.Errorf("cannot create the role %s (%s): check that the catalog and the data path are writable", adminName, engine.Reason(err))
	}
	if !created || chosen != "" {
		return "", nil
	}
	out.printf("created the superuser %s with the password %s (shown only this once)\n", adminName, password)
	return password, nil
}

func createAdmin(ctx context.Context, l *lake.Lake, password string) (created bool, err error) {
	txn := l.Begin(adminName, "")
	defer txn.Rollback()
	if err := txn.Advance(ctx); err != nil || txn.Catalog().Role(catalog.AdminRole) != nil {
		return false, err
	}
	admin, err := ddl.NewAdmin(password)
	if err != nil {
		return false, err
	}
	if err := txn.SetCatalog(txn.Catalog().With(admin)); err != nil {
		return false, err
	}
	return true, txn.Commit(ctx)
}
