package server

import "testing"

// BenchmarkRoundTrip measures small statements, with the client in the same process.
func BenchmarkRoundTrip(b *testing.B) {
	ctx, conn := b.Context(), connect(b, serve(b, Config{}).url(admin))
	check(b, conn.Exec(ctx, "create table if not exists points as select n as id, n from generate_series(1, 100000) n").Close())
	for name, sql := range map[string]string{"begin": "begin; end", "constant": "select 1", "point": "select n from points where id = 5000"} {
		b.Run(name+"/simple", func(b *testing.B) {
			for b.Loop() {
				check(b, conn.Exec(ctx, sql).Close())
			}
		})
	}
	const point = "select n from points where id = $1"
	params := [][]byte{[]byte("5000")}
	b.Run("point/extended", func(b *testing.B) {
		for b.Loop() {
			check(b, conn.ExecParams(ctx, point, params, nil, nil, nil).Read().Err)
		}
	})
	_, err := conn.Prepare(ctx, "point", point, nil)
	check(b, err)
	b.Run("point/prepared", func(b *testing.B) {
		for b.Loop() {
			check(b, conn.ExecPrepared(ctx, "point", params, nil, nil).Read().Err)
		}
	})
}
