package funcs

import (
	"math"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

// These templates are for an angle x of the first quadrant, or for its sine or cosine. As in
// Postgres, they scale by the values at 30 and 60 degrees, so that those come out exact.
func init() {
	radians := func(x string) string { return "((" + x + ") * 0.017453292519943295::DOUBLE)" }
	lowSine := func(x string) string { return "(sin" + radians(x) + " / sin" + radians("30") + " / 2)" }
	lowCosine := func(x string) string {
		return "(1 - (1 - cos" + radians(x) + ") / (1 - cos" + radians("60") + ") / 2)"
	}
	sine := "CASE WHEN x <= 30 THEN " + lowSine("x") + " ELSE " + lowCosine("90 - x") + " END"
	cosine := "CASE WHEN x <= 60 THEN " + lowCosine("x") + " ELSE " + lowSine("90 - x") + " END"
	// Adding zero takes the sign from a zero.
	for name, template := range map[string]string{
		"sind": "p[2] * " + sine, "cosd": "p[3] * " + cosine,
		"tand": "p[2] * p[3] * " + sine + " / " + cosine + " + 0", "cotd": "p[2] * p[3] * " + cosine + " / " + sine + " + 0",
	} {
		template = "list_transform([@first_quadrant:float8[]($1)], lambda p: " + strings.ReplaceAll(template, "x", "p[1]") + ")[1]"
		renderers[name] = renderer{render: func(m *Match, call *Call) (string, error) { return m.expand(call, template) }}
	}
	Register("first_quadrant", pure1(firstQuadrant))
}

// firstQuadrant gives the angle from 0 to 90 degrees that has the same sine and cosine, and then the signs of those.
func firstQuadrant(angle float64) ([]types.Value, error) {
	if math.IsInf(angle, 0) {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")
	}
	sine, cosine := 1.0, 1.0
	if angle = math.Mod(angle, 360); angle < 0 {
		angle, sine = -angle, -sine
	}
	if angle > 180 {
		angle, sine = 360-angle, -sine
	}
	if angle > 90 {
		angle, cosine = 180-angle, -cosine
	}
	return []types.Value{angle, sine, cosine}, nil
}
