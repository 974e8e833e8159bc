#pragma once

void black_scholes(int lo, int hi, const double *spot, const double *strike, const double *years, double *call);
void haversine(int lo, int hi, const double *lat, const double *lon, double *km);
