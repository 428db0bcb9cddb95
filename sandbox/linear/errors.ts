import { GraphQLError } from 'graphql';

export function linearError(message: string, type: string, code: string, shown = message): GraphQLError {
  return new GraphQLError(message, {
    extensions: { type, code, userError: true, userPresentableMessage: shown },
  });
}

export function inputError(message: string, shown = message): GraphQLError {
  return linearError(message, 'invalid input', 'INPUT_ERROR', shown);
}

export function notFound(entity: string): GraphQLError {
  return inputError(`Entity not found: ${entity}`, `Could not find referenced ${entity}.`);
}

export function invalidArgument(shown: string): GraphQLError {
  return linearError('Argument Validation Error', 'invalid input', 'INVALID_INPUT', shown);
}

export function forbidden(shown: string): GraphQLError {
  return linearError('Forbidden', 'forbidden', 'FORBIDDEN', shown);
}
