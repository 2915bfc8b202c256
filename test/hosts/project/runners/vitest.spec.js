import cases from './cases.cjs';

cases(vi, () => import('golanes'));
