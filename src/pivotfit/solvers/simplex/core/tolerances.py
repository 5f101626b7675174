"""The simplex's tolerances. Entries and targets are scaled to about 1, so these are relative."""

# Every kink and cap is moved by a random amount of up to this, so that no two rows tie in a ratio test.
PERTURBATION = 1e-10
# A row or column that moves more slowly than this share of the fastest coefficient cannot leave: it would make the
# basis nearly singular.
PIVOT = 1e-9
# Too fine a tolerance and too coarse a one both lead to trouble on some data, so a recovery tries these in turn.
OTHER_PIVOTS = (PIVOT, 1e-7, 1e-11)
# Stands in for a distance of zero, so that among blockers that are already reached the fastest wins.
NO_ROOM = 1e-15
# A reduced cost within this share of the sum of the duals' sizes is rounding.
PRICE = 1e-12
# The inverse is rebuilt when the basic columns' reduced costs, which should be zero, exceed this share of that sum.
DRIFT = 1e-12
# The inverse of a nearly singular basis leaves large residuals even when it is fresh. Solutions are then refined this
# many times, and duals only until that share is under REFINED.
REFINEMENTS, REFINED = 2, 4e-16
# The inverse is rebuilt anyway after this many pivots, or after 2k if that is more, since rebuilding costs k³.
REFACTORISE_EVERY = 100
# A rebuilt basis whose rows or columns stray further than this beyond their kinks has lost the optimum.
FEASIBLE = 1e-7
# Rows may stray by this share of the largest coefficient besides.
ROUNDING = 1e-13
# An unperturbed coefficient under this is zero. It moves no row by more, which is less than a certificate can see.
ZERO = 1e-7
# One under this may be the rounding that earlier pivots left, so it is solved for again before it counts.
DOUBTFUL = 1e-4
# A nearly singular basis magnifies rounding. So such a coefficient is also zero if errors of this size in the tight
# rows could account for it.
MAGNIFIED = 4e-15
# A map would visit a slightly infeasible basis, and all its neighbours, besides the feasible ones with the same
# regions. So its tolerances lie under the perturbation.
MAP_PIVOT = 1e-12
MAP_FEASIBLE = 1e-12
# On a map, a reduced cost under this share of the duals' sum, for every λ and C, is a tie between optima.
TIE = 1e-13
# On a map, a polygon narrower than this share of the box is an edge, and a probe lies this far beyond an edge.
SLIVER = 1e-8
PROBE = 1e-7
