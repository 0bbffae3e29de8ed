// Package ode solves the initial value problem y′ = f(t, y), and differentiates the solution.
//
// A [Solver] takes Runge–Kutta steps whose lengths adapt to an estimate of their error (Hairer, Nørsett and Wanner
// 1993, "Solving Ordinary Differential Equations I", section II.4). The steps are explicit, or for a stiff system
// diagonally implicit. They end exactly on each time that is asked for, so nothing is interpolated.
//
// The derivatives are the discrete adjoint: the chain rule is applied backward through the steps that were taken, with
// their lengths held fixed. So they are the derivatives of the very numbers that were computed, and their cost does not
// grow with the number of parameters.
package ode
