package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/eddyq/eddyq/bench"
)

const chartWidth = 900

// ratesChart has a plot for each workload, all on the same scales.
func ratesChart(sweeps []*sweep) string {
	const across, cellWidth, cellHeight, top, decades = 3, 294, 222, 66, 5
	fastest, sizes := 0.0, 2
	for _, s := range sweeps {
		sizes = max(sizes, len(s.queries))
		for _, c := range slices.Concat(s.cells...) {
			fastest = max(fastest, c.rate/s.decode)
		}
	}
	high := int(math.Ceil(math.Log10(fastest)))
	c := newCanvas(chartWidth, float64(top+cellHeight*((len(sweeps)+across-1)/across)), "Rate in units of decode, against the number of queries")
	pens := []pen{bluePen, orangePen, pinkPen, greenPen, greyPen}
	var titles []string
	for _, contender := range contenders {
		titles = append(titles, contender.title)
	}
	c.legend(point{16, 50}, pens, titles)
	for n, s := range sweeps {
		p := plot{c, float64(58 + n%across*cellWidth), float64(top + 28 + n/across*cellHeight), cellWidth - 66, cellHeight - 60, high - decades, high}
		c.title(point{p.left, p.top - 10}, s.name)
		p.drawLevels()
		for i := range sizes {
			p.drawTick(float64(i)/float64(sizes-1), short(math.Pow10(i+1)))
		}
		for who, cells := range slices.Backward(s.cells) { // eddyq on top
			var values []point
			for i, cell := range cells {
				if cell.rate > 0 {
					values = append(values, point{float64(i) / float64(sizes-1), cell.rate / s.decode})
				}
			}
			p.draw(pens[who], values)
		}
	}
	return c.finish()
}

// driftChart shows each policy's rate as the rows go by.
func driftChart(race *bench.Race, queries int) string {
	const stepsPerPoint = 5
	var lines [][]point
	slowest, fastest := math.Inf(1), 0.0
	for _, track := range []bench.Track{race.Adaptive, race.Lottery, race.Static, race.Best} {
		var values []point
		for steps := range slices.Chunk(track, stepsPerPoint) {
			rate := 1e9 / steps.Sum().NanosPerRow()
			values = append(values, point{(float64(len(values)) + 0.5) * stepsPerPoint / float64(len(track)), rate})
			slowest, fastest = min(slowest, rate), max(fastest, rate)
		}
		lines = append(lines, values)
	}
	c := newCanvas(chartWidth, 400, fmt.Sprintf("Rows a second through a drift, with %s queries and no parsing", commas(queries)))
	pens := []pen{bluePen, orangePen, pinkPen, greyPen}
	c.legend(point{16, 50}, pens, []string{"adaptive", "lottery", "static", "static, written for each phase"})
	p := plot{c, 58, 90, chartWidth - 58 - 26, 264, int(math.Floor(math.Log10(slowest))), int(math.Floor(math.Log10(fastest))) + 1}
	p.drawLevels()
	phases := len(race.Best) / race.PhaseSteps
	for phase := range phases + 1 {
		p.drawTick(float64(phase)/float64(phases), short(float64(phase*race.PhaseSteps*bench.StepRows)))
		if phase < phases {
			c.text(point{p.left + p.width*(float64(phase)+0.5)/float64(phases), p.top - 8}, "middle", fmt.Sprintf("c%d is selective", phase))
		}
	}
	c.text(point{p.left + p.width/2, p.top + p.height + 36}, "middle", "rows")
	for i, values := range slices.Backward(lines) {
		p.draw(pens[i], values)
	}
	return c.finish()
}
