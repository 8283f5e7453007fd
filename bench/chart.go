package main

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
)

//go:embed chart.svg.tmpl
var chartSource string

// The chart has a bar for each score, on a logarithmic axis that spans these speedups.
const (
	leastSpeedup, mostSpeedup = 1.0 / 16, 1024
	axisLeft, axisWidth       = 440, 380
	rowHeight                 = 20
)

func chartX(speedup float64) int {
	speedup = min(max(speedup, leastSpeedup), mostSpeedup)
	return axisLeft + int(axisWidth*math.Log(speedup/leastSpeedup)/math.Log(mostSpeedup/leastSpeedup))
}

var chartTemplate = template.Must(template.New("chart").Funcs(template.FuncMap{
	"x": chartX,
	"y": func(row int) int { return (row + 2) * rowHeight },
}).Parse(chartSource))

func (c scorecard) draw() ([]byte, error) {
	var drawing bytes.Buffer
	err := chartTemplate.Execute(&drawing, map[string]any{"Scores": c, "Ticks": []float64{0.1, 1, 10, 100, 1000}})
	return drawing.Bytes(), err
}
